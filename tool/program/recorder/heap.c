// The sizes of the host's allocations, so that a copy which overruns one shows. The recorder is
// preloaded, and these stand before glibc's own.
#include "tool/program/recorder/recorder.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>

#define SLOT_BITS 18

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *memory, size_t bytes);
void __libc_free(void *memory);

// A block that takes another's slot makes us forget that one, which is harmless. Each slot is one
// word, with the rest of the address above the size, so that threads need no lock.
static _Atomic uint64_t slots[1 << SLOT_BITS];

enum { ALIGNMENT_BITS = 4, SIZE_BITS = 36 };
#define SIZE_MASK ((1ULL << SIZE_BITS) - 1)

static uint64_t tag_of(uint64_t address) {
    return address >> (ALIGNMENT_BITS + SLOT_BITS);
}

// The tag is mixed in, since large blocks differ only in their high bits.
static _Atomic uint64_t *slot_of(uint64_t address) {
    return &slots[((address >> ALIGNMENT_BITS) ^ tag_of(address)) % (1 << SLOT_BITS)];
}

size_t heap_block_bytes(uint64_t address) {
    const uint64_t slot = *slot_of(address);
    return address % (1 << ALIGNMENT_BITS) == 0 && slot >> SIZE_BITS == tag_of(address)
               ? slot & SIZE_MASK
               : 0;
}

static void *remember(void *memory, size_t bytes) {
    if (memory && bytes <= SIZE_MASK)
        *slot_of((uint64_t)memory) = tag_of((uint64_t)memory) << SIZE_BITS | bytes;
    return memory;
}

static void forget(void *memory) {
    arrays_forget((uint64_t)memory, malloc_usable_size(memory));
    if (heap_block_bytes((uint64_t)memory))
        *slot_of((uint64_t)memory) = 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved
EXPORTED void *malloc(size_t bytes) {
    return remember(__libc_malloc(bytes), bytes);
}

EXPORTED void *calloc(size_t count, size_t bytes) {
    return remember(__libc_calloc(count, bytes), count * bytes);
}

EXPORTED void *realloc(void *memory, size_t bytes) {
    forget(memory);
    return remember(__libc_realloc(memory, bytes), bytes);
}

EXPORTED void free(void *memory) {
    forget(memory);
    __libc_free(memory);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
