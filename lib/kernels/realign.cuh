// Cuts a misaligned stretch of bytes out of the aligned words that hold it.
#pragma once

#include "lib/kernels/mma_ptx.cuh"

// Moves WORDS words down by `bytes`, a multiple of ALIGNMENT below 16. There are WORDS + 4 in all.
// Selecting, unlike indexing, keeps them in registers.
template <int WORDS, int ALIGNMENT> DEVICE void drop_bytes(uint32_t *words, int bytes) {
#pragma unroll
    for (int step = 2; step > 0 && 4 * step >= ALIGNMENT; step--)
#pragma unroll
        for (int i = 0; i < WORDS + step; i++)
            words[i] = bytes & 4 * step ? words[i + step] : words[i];
#pragma unroll
    for (int i = 0; ALIGNMENT < 4 && i < WORDS; i++)
        words[i] = __funnelshift_r(words[i], words[i + 1], 8 * bytes);
}

// copy_async() of an aligned 16-byte chunk. If the operand STARTS_MISALIGNED, its first chunk
// begins before its `first` element, and what lies there becomes zeros without being read.
template <bool STARTS_MISALIGNED>
DEVICE void copy_chunk(void *to, const void *from, int valid_bytes, const void *first) {
    if (!STARTS_MISALIGNED || from >= first)
        return copy_async<16>(to, from, valid_bytes);
    const int skipped = (const uint8_t *)first - (const uint8_t *)from;
#pragma unroll 1
    for (int i = 0; i < 16; i++)
        ((uint8_t *)to)[i] = i >= skipped && i < valid_bytes ? ((const uint8_t *)from)[i] : 0;
}
