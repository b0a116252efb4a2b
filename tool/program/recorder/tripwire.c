#include "tool/program/recorder/recorder.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define TRIPWIRE_LIMIT 16

typedef struct {
    uint64_t address;
    size_t bytes; // 0: a free place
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
    bool ours = false;
    for (Tripwire *wire = tripwires; wire < tripwires + TRIPWIRE_LIMIT; wire++) {
        if (address - wire->address < wire->bytes) {
            protect(wire->address, wire->bytes, PROT_READ | PROT_WRITE);
            wire->bytes = 0;
            // The fault comes from the program's own code, so none of these is being re-entered.
            log_call((Event){EVENT_TOUCH, .to = address});
            return;
        }
        ours |= wire->bytes && address / page >= wire->address / page &&
                address / page <= (wire->address + wire->bytes - 1) / page;
    }
    // A neighbour that shares a page with one, or else the program's own fault, which recurs.
    if (ours) {
        protect(address, 1, PROT_READ | PROT_WRITE);
        return;
    }
    sigaction(signal_number, &programs_handler, NULL);
    log_call((Event){EVENT_CRASH, .to = address});
}

void tripwires_open(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO},
              &programs_handler);
}

void tripwire_add(uint64_t address, size_t bytes) {
    tripwire_remove(address);
    for (Tripwire *wire = tripwires; wire < tripwires + TRIPWIRE_LIMIT; wire++)
        if (!wire->bytes) {
            *wire = (Tripwire){address, bytes};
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
    for (Tripwire *wire = tripwires; wire < tripwires + TRIPWIRE_LIMIT && !capturing; wire++) {
        if (!wire->bytes)
            continue;
        // The GPU must be done with the memory.
        if (!laid)
            driver.cuCtxSynchronize();
        laid = true;
        protect(wire->address, wire->bytes, PROT_NONE);
    }
}
