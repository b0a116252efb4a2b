// Cuts a misaligned stretch of bytes out of the aligned words that hold it.
#pragma once

#include "lib/kernels/types.cuh"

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
