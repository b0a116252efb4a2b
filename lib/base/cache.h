// Compiled kernels on disk, in $XDG_CACHE_HOME/gemmbench or ~/.cache/gemmbench. The key must cover
// all that the entry was made from. A cache that cannot be used only costs time.
#pragma once

#include "lib/base/portable.h"

// Beyond about this many bytes, the entries that were used least recently are removed.
#define CACHE_BYTE_LIMIT ((int64_t)1 << 30)

typedef struct {
    char *bytes; // from malloc()
    size_t size;
} Blob;

// False if the entry is missing or damaged.
bool cache_load(uint64_t key, Blob *blob);
// Safe beside other threads and processes: an entry appears whole or not at all.
void cache_store(uint64_t key, Blob blob);
