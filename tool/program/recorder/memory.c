// The program's allocations, and what they hold when a kernel is launched.
#include "tool/program/recorder/recorder.h"

#include <stdio.h>
#include <stdlib.h>

// Anything so small may be a struct, and is recorded in full. So is a table of pointers.
#define SMALL_BYTES 1024
#define TABLE_BYTE_LIMIT ((size_t)1 << 20)
// Larger allocations would take too long to look through.
#define INSPECTED_BYTE_LIMIT ((size_t)1 << 30)
#define UNSET_AREA_LIMIT 64

typedef struct {
    uint64_t address;
    size_t bytes;
    int kind;
    bool is_variable, reached, inspected;
    uint64_t digest;
} Allocation;

static Allocation *allocations;
static int count;

static Allocation *find(uint64_t address) {
    for (int i = count - 1; i >= 0; i--)
        if (address - allocations[i].address < allocations[i].bytes)
            return &allocations[i];
    return NULL;
}

static void *grown(void *memory, size_t bytes) {
    memory = realloc(memory, bytes);
    if (!memory)
        abort();
    return memory;
}

static void remember(Allocation allocation) {
    allocations = grown(allocations, (count + 1) * sizeof *allocations);
    allocations[count++] = allocation;
}

void memory_add(uint64_t address, size_t bytes, int kind) {
    if (!bytes)
        return;
    remember((Allocation){address, bytes, .kind = kind});
    if (capturing)
        return;
    driver.cuCtxSynchronize();
    driver.cuMemsetD8(address, UNSET_BYTE, bytes);
    driver.cuCtxSynchronize();
}

void memory_register(uint64_t address, size_t bytes) {
    remember((Allocation){address, bytes, .kind = MEMORY_PINNED});
}

void memory_remove(uint64_t address) {
    Allocation *allocation = find(address);
    arrays_forget(address, !address ? SIZE_MAX : allocation ? allocation->bytes : 0);
    if (!address)
        count = 0;
    else if (allocation)
        *allocation = allocations[--count];
    tripwire_remove(address);
}

bool memory_is_known(uint64_t address) {
    return find(address);
}

bool memory_is_on_host(uint64_t address) {
    const Allocation *allocation = find(address);
    return allocation && allocation->kind != MEMORY_DEVICE;
}

size_t memory_room(uint64_t address) {
    const Allocation *allocation = find(address);
    return allocation->address + allocation->bytes - address;
}

bool memory_add_variables(CUmodule module) {
    CUdeviceptr address = 0;
    size_t bytes = 0;
    // tool/user/prelude.cuh puts this in the user's module.
    if (driver.cuModuleGetGlobal(&address, &bytes, module, "gemmbench_barriers_left"))
        return false;
    const char *path = getenv(SYMBOLS_VARIABLE);
    FILE *symbols = path ? fopen(path, "re") : NULL;
    char symbol[1024];
    while (symbols && fscanf(symbols, "%1023s", symbol) == 1) {
        if (driver.cuModuleGetGlobal(&address, &bytes, module, symbol) || find(address))
            continue;
        unsigned managed = 0;
        driver.cuPointerGetAttribute(&managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address);
        const int kind = managed ? MEMORY_MANAGED : MEMORY_DEVICE;
        remember((Allocation){address, bytes, kind, .is_variable = true});
        log_event((Event){EVENT_ALLOCATE, address, .width = bytes, .rows = 1, .memory = kind,
                          .symbol = symbol});
    }
    if (symbols)
        fclose(symbols);
    return true;
}

void memory_reach(const void *bytes, size_t size) {
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + at, sizeof word);
        Allocation *allocation = find(word);
        if (allocation)
            allocation->reached = true;
    }
}

// In whole words, the last filled up with zeros. They last until the next call.
static const uint64_t *download(const Allocation *allocation) {
    static uint64_t *words;
    static size_t capacity;
    const size_t needed = CEIL_DIV(allocation->bytes, sizeof *words);
    if (!words || needed > capacity)
        words = grown(words, (capacity = needed) * sizeof *words);
    words[needed - 1] = 0;
    return driver.cuMemcpy((CUdeviceptr)words, allocation->address, allocation->bytes) ? NULL
                                                                                       : words;
}

uint64_t digest(const uint64_t *words, size_t bytes) {
    uint64_t sum = 0;
    for (size_t i = 0; i < CEIL_DIV(bytes, sizeof *words); i++) {
        const uint64_t product = (words[i] ^ words[i] >> 29) * (0x9E3779B97F4A7C15ULL + 2 * i);
        sum += product ^ product >> 32;
    }
    return sum;
}

// Runs of equal length at equal distances, such as the padding of rows, make one area.
static void log_unset(const Allocation *allocation, const uint32_t *words) {
    const uint32_t unset = UNSET_BYTE * 0x01010101U;
    const size_t length = allocation->bytes / sizeof *words;
    Event area = {.kind = EVENT_UNSET};
    int areas = 0;
    for (size_t i = 0; i < length && areas < UNSET_AREA_LIMIT; i++) {
        if (words[i] != unset)
            continue;
        const uint64_t start = allocation->address + i * sizeof *words;
        while (i < length && words[i] == unset)
            i++;
        const uint64_t width = allocation->address + i * sizeof *words - start;
        if (area.rows == 1 && width == area.width)
            area.to_pitch = start - area.to;
        if (width == area.width && start == area.to + area.rows * area.to_pitch) {
            area.rows++;
            continue;
        }
        if (area.rows)
            log_event(area);
        area = (Event){EVENT_UNSET, start, .width = width, .rows = 1};
        areas++;
    }
    if (area.rows)
        log_event(area);
}

// The bytes up to the last that is not zero, if most of their words are not zero either.
static size_t dense_front(const uint64_t *words, size_t bytes) {
    const uint8_t *end = (const uint8_t *)words + bytes;
    while (end > (const uint8_t *)words && !end[-1])
        end--;
    const size_t front = end - (const uint8_t *)words, count = front / sizeof *words;
    size_t nonzero = 0;
    for (size_t i = 0; i < count && front < bytes; i++)
        nonzero += words[i] != 0;
    return 4 * nonzero > 3 * count ? front : 0;
}

static void inspect(Allocation *allocation) {
    const uint64_t *words = allocation->bytes <= INSPECTED_BYTE_LIMIT ? download(allocation) : NULL;
    allocation->inspected = true;
    allocation->reached = words;
    if (!words)
        return;
    allocation->digest = digest(words, allocation->bytes);
    bool leads_on = false;
    for (size_t i = 0; i < MIN(allocation->bytes / sizeof *words, 8); i++)
        leads_on |= find(words[i]) != NULL;
    char *hex = NULL;
    if (allocation->bytes <= (leads_on ? TABLE_BYTE_LIMIT : SMALL_BYTES)) {
        write_hex(hex = grown(NULL, 2 * allocation->bytes + 1), words, allocation->bytes);
        memory_reach(words, allocation->bytes);
    }
    const bool constant =
        !memcmp(words, words + 1, allocation->bytes - MIN(allocation->bytes, sizeof *words));
    const int contents = !allocation->digest ? CONTENTS_ZERO
                         : constant          ? CONTENTS_CONSTANT
                                             : CONTENTS_VARIED;
    log_event((Event){EVENT_STATE, allocation->address, .value = contents,
                      .extent = dense_front(words, allocation->bytes), .bytes = hex});
    free(hex);
    log_unset(allocation, (const void *)words);
}

void memory_log_states(void) {
    for (bool more = true; more;) {
        more = false;
        for (Allocation *next = allocations; next < allocations + count; next++)
            if ((next->reached || next->is_variable) && !next->inspected) {
                inspect(next);
                more = true;
            }
    }
}

void memory_log_changes(void) {
    for (Allocation *next = allocations; next < allocations + count; next++) {
        const uint64_t *words = next->reached && next->inspected ? download(next) : NULL;
        const bool changed = words && digest(words, next->bytes) != next->digest;
        if (changed)
            log_event((Event){EVENT_CHANGED, .to = next->address});
        if (words && next->kind != MEMORY_DEVICE && (changed || next->bytes > SMALL_BYTES))
            tripwire_add(next->address, next->bytes, !changed);
        next->reached = next->inspected = false;
    }
}
