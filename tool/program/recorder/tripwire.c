#include "tool/program/recorder/recorder.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define TRIPWIRE_LIMIT 32

typedef struct {
    uint64_t address;
    size_t bytes; // 0: a free place
    bool may_read;
} Tripwire;

static Tripwire tripwires[TRIPWIRE_LIMIT];
static bool laid;
static struct sigaction programs_handler;

static void protect(uint64_t address, size_t bytes, int access) {
    const uint64_t start = address - address % getpagesize();
    mprotect(pointer_to(start), address + bytes - start, access);
}

static void on_fault(int signal_number, siginfo_t *info, void *context) {
    (void)context;
    const uint64_t address = (uint64_t)info->si_addr, page = getpagesize();
    Tripwire *tripped = NULL;
    bool is_ours = false, is_unreadable = false;
    for (Tripwire *wire = tripwires; wire < tripwires + TRIPWIRE_LIMIT; wire++) {
        if (!wire->bytes || address / page < wire->address / page ||
            address / page > (wire->address + wire->bytes - 1) / page)
            continue;
        is_ours = true;
        is_unreadable |= !wire->may_read;
        if (address - wire->address < wire->bytes && (!tripped || tripped->may_read))
            tripped = wire;
    }
    signal_return = __builtin_return_address(0);
    // The fault comes from the program's own code, so nothing here is being re-entered.
    if (!is_ours) {
        sigaction(signal_number, &programs_handler, NULL);
        log_call((Event){EVENT_CRASH, .to = address});
    } else if (tripped && !(tripped->may_read && is_unreadable)) {
        protect(tripped->address, tripped->bytes, PROT_READ | PROT_WRITE);
        tripped->bytes = 0;
        log_call((Event){tripped->may_read ? EVENT_OVERWRITE : EVENT_TOUCH, .to = address});
    } else {
        // It only shares a page with one.
        protect(address, 1, PROT_READ | PROT_WRITE);
    }
}

void tripwires_open(void) {
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER},
              &programs_handler);
}

void tripwire_add(uint64_t address, size_t bytes, bool may_read) {
    // A stack cannot be protected, since the handler needs it.
    if (is_on_stack(address))
        return;
    for (Tripwire *wire = tripwires; wire < tripwires + TRIPWIRE_LIMIT; wire++)
        if (wire->bytes && wire->address == address) {
            *wire = (Tripwire){address, bytes, may_read && wire->may_read};
            return;
        }
    for (Tripwire *wire = tripwires; wire < tripwires + TRIPWIRE_LIMIT; wire++)
        if (!wire->bytes) {
            *wire = (Tripwire){address, bytes, may_read};
            return;
        }
}

void tripwire_remove(uint64_t address) {
    for (Tripwire *wire = tripwires; wire < tripwires + TRIPWIRE_LIMIT; wire++)
        if (!address || wire->address == address)
            wire->bytes = 0;
}

void tripwires_lift(void) {
    for (Tripwire *wire = tripwires; wire < tripwires + TRIPWIRE_LIMIT && laid; wire++)
        if (wire->bytes)
            protect(wire->address, wire->bytes, PROT_READ | PROT_WRITE);
    laid = false;
}

void tripwires_lay(void) {
    // The stricter come last, for the pages that two share.
    for (int may_read = 1; may_read >= 0 && !capturing; may_read--)
        for (Tripwire *wire = tripwires; wire < tripwires + TRIPWIRE_LIMIT; wire++) {
            if (!wire->bytes || wire->may_read != may_read)
                continue;
            // The GPU must be done with the memory.
            if (!laid)
                driver.cuCtxSynchronize();
            laid = true;
            protect(wire->address, wire->bytes, may_read ? PROT_READ : PROT_NONE);
        }
}
