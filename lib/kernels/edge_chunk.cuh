// Copies a chunk that may reach beyond its operand.
#pragma once

#include "lib/kernels/mma_ptx.cuh"

// copy_async() of an aligned 16-byte chunk, which touches nothing outside [first, end): what lies
// there becomes zeros. A size of less than a whole copy will not do for the end, since
// compute-sanitizer counts the whole copy as read.
DEVICE void copy_chunk_within(void *to, const void *from, int valid_bytes, const void *first,
                              const void *end) {
    const uint8_t *source = (const uint8_t *)from;
    if (valid_bytes == 0 || (source >= first && source + 16 <= end))
        return copy_async<16>(to, from, valid_bytes);
    const int skipped = source < first ? (const uint8_t *)first - source : 0;
#pragma unroll 1
    for (int at = 0; at < 16; at += 4) {
        uint32_t *word = (uint32_t *)to + at / 4;
        if (at >= skipped && at + 4 <= valid_bytes) {
            copy_async<4>(word, source + at);
            continue;
        }
        uint32_t bits = 0;
#pragma unroll
        for (int i = 0; i < 4; i++)
            if (at + i >= skipped && at + i < valid_bytes)
                bits |= (uint32_t)source[at + i] << 8 * i;
        *word = bits;
    }
}
