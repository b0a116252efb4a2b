// f32 on the tf32 tensor cores. An element is its leading 11 bits and a rest, and three products of
// those halves give an f32 product to within its last three bits.
//
// tf32 has f32's exponents, so that holds however widely the data ranges, except at the very ends:
// where a rest would be subnormal, or a rounded half or a product might overflow. Every pair of
// windows is tested for those, and one that fails is left to the ordinary cores.
#pragma once

#include "lib/kernels/narrow/operand.cuh"

// Exponent fields.
struct Range {
    uint32_t most, least; // `least` passes over zeros, and is one too low for a power of two
};

// Of the chunks that this thread loaded itself, and so may read before a barrier.
template <class Part> DEVICE Range range_of_own_chunks(const In *buffer, const Part &part) {
    uint32_t most = 0, least = ~0U;
    part.template for_each_chunk<THREADS>(threadIdx.x, [&](Chunk chunk) {
        const auto words = *(const Vector<uint32_t, 4> *)chunk.in_buffer.in(buffer);
#pragma unroll
        for (int e = 0; e < 4; e++) {
            const bool is_element = Part::IS_IN_CHUNKS || (e >= chunk.first && e < chunk.end);
            const uint32_t size = is_element ? 2 * words.at[e] : 0;
            most = MAX(most, size);
            least = MIN(least, size - 1); // a zero wraps around
        }
    });
    return {most >> 24, least >> 24};
}

// Whether the tensor cores may take the windows. It is a barrier.
DEVICE bool windows_can_be_halved(const In *a, const WindowA &a_window, const In *b,
                                  const WindowB &b_window) {
    // From LEAST up, an element's last bit is a normal number. Under MOST_OF_BOTH, a product is at
    // most 2^122, and a sum of 16 is finite.
    constexpr uint32_t LEAST = 24, MOST = 253, MOST_OF_BOTH = 2 * 127 + 120;
    const Range a_range = range_of_own_chunks(a, a_window);
    const Range b_range = range_of_own_chunks(b, b_window);
    const uint32_t most = MAX(a_range.most, b_range.most);
    const bool is_beyond = MIN(a_range.least, b_range.least) < LEAST || most > MOST;
    if (!__syncthreads_or(is_beyond || most > MOST_OF_BOTH / 2))
        return true;
    uint32_t most_of_a = 0; // in the whole block, found bit by bit
#pragma unroll 1
    for (uint32_t bit = 128; bit > 0; bit /= 2)
        most_of_a += __syncthreads_or(a_range.most >= most_of_a + bit) ? bit : 0;
    return !__syncthreads_or(is_beyond || most_of_a + b_range.most > MOST_OF_BOTH);
}

// Two fragments, which are 16 of K. A rest has up to 12 bits, of which the tensor cores keep 11.
template <int WORDS> struct Halves {
    uint32_t leading[2][WORDS], rest[2][WORDS];

    DEVICE Halves(const uint32_t (&words)[2][WORDS]) {
#pragma unroll
        for (int f = 0; f < 2; f++)
#pragma unroll
            for (int i = 0; i < WORDS; i++) {
                leading[f][i] = round_to_tf32(words[f][i]);
                rest[f][i] =
                    __float_as_uint(__uint_as_float(words[f][i]) - __uint_as_float(leading[f][i]));
            }
    }
};

// Tensor cores truncate as they add, so the small products come first, and the long sum is left to
// ordinary adds.
DEVICE void add_halves(float (&sums)[4], const Halves<4> &a, const Halves<2> &b) {
    float product[4] = {};
#pragma unroll
    for (int f = 0; f < 2; f++) {
        mma_16x8<tf32>(product, a.rest[f], b.leading[f]);
        mma_16x8<tf32>(product, a.leading[f], b.rest[f]);
    }
#pragma unroll
    for (int f = 0; f < 2; f++)
        mma_16x8<tf32>(product, a.leading[f], b.leading[f]);
#pragma unroll
    for (int e = 0; e < 4; e++)
        sums[e] += product[e];
}
