// The device sources, which the build embeds in the program. The first is own_kernels.cu.
#pragma once

#include "lib/base/hash.h"

extern const int embedded_count;
extern const char *const embedded_names[];
extern const char *const embedded_texts[];

static inline uint64_t embedded_hash(void) {
    uint64_t hash = HASH_START;
    for (int i = 0; i < embedded_count; i++)
        hash = hash_text(hash_text(hash, embedded_names[i]), embedded_texts[i]);
    return hash;
}
