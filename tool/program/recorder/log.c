#include "tool/program/recorder/recorder.h"

#include <execinfo.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>

enum { FRAME_LIMIT = 64, OWN_FRAME_LIMIT = 20 };

static FILE *recording;
static uintptr_t program_base, program_start = UINTPTR_MAX, program_end;

// The first object is the executable.
static int find_program(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size;
    (void)unused;
    program_base = object->dlpi_addr;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD) {
            program_start = MIN(program_start, program_base + segment->p_vaddr);
            program_end = MAX(program_end, program_base + segment->p_vaddr + segment->p_memsz);
        }
    }
    return 1;
}

bool log_open(const char *path) {
    dl_iterate_phdr(find_program, NULL);
    recording = path ? fopen(path, "ae") : NULL;
    return recording;
}

void log_event(Event event) {
#define KIND_NAME(upper, lower) #lower,
    static const char *const kinds[] = {EVENT_KINDS(KIND_NAME)};
    fputs(kinds[event.kind], recording);
#define WRITE_NUMBER(name)                                                                         \
    if (event.name)                                                                                \
        fprintf(recording, event.name >> 32 ? " %s=%#" PRIx64 : " %s=%" PRIu64, #name, event.name);
    EVENT_NUMBERS(WRITE_NUMBER)
#define WRITE_TEXT(name)                                                                           \
    if (event.name && *event.name)                                                                 \
        fprintf(recording, " %s=%s", #name, event.name);
    EVENT_TEXTS(WRITE_TEXT)
    fputc('\n', recording);
    // The program may be killed at any moment.
    fflush(recording);
}

const void *signal_return;

void log_call(Event event) {
    void *frames[FRAME_LIMIT];
    char stack[OWN_FRAME_LIMIT * 20] = "", *end = stack;
    const int count = backtrace(frames, FRAME_LIMIT);
    for (int i = 0, own = 0; i < count && own < OWN_FRAME_LIMIT; i++) {
        // Like a return address, it must lie past the instruction's first byte.
        const uintptr_t address = (uintptr_t)frames[i] + (i && frames[i - 1] == signal_return);
        if (address >= program_start && address < program_end)
            end += sprintf(end, "%s%" PRIxPTR, own++ ? "," : "", address - program_base);
    }
    event.stack = stack;
    event.captured = capturing;

    unsigned flags = 0;
    if (event.stream == (uint64_t)CU_STREAM_LEGACY)
        event.stream = 0;
    if (event.stream && event.stream != ALL_STREAMS && !event.error && !capturing &&
        !driver.cuStreamGetFlags(pointer_to(event.stream), &flags))
        event.unordered = flags & CU_STREAM_NON_BLOCKING;
    log_event(event);
}

char *write_hex(char *text, const void *bytes, size_t size) {
    for (const uint8_t *byte = bytes; size--; byte++) {
        *text++ = "0123456789abcdef"[*byte >> 4];
        *text++ = "0123456789abcdef"[*byte & 15];
    }
    *text = '\0';
    return text;
}
