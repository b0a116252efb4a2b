// FNV-1a: names cache entries and sources. It guards against accidents, not against forgery.
#pragma once

#include "lib/base/portable.h"

#define HASH_START 0xCBF29CE484222325ULL

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001B3ULL;
    return hash;
}

// Includes the terminator, so that "ab", "c" and "a", "bc" differ.
static inline uint64_t hash_text(uint64_t hash, const char *text) {
    return hash_bytes(hash, text, strlen(text) + 1);
}
