// f32 on the f16 tensor cores. A block scales each window by a power of two, and replaces each of
// its elements by two f16: the leading 11 bits, and the rest times 2^11. Three products of those
// halves give an f32 product to within its last two bits.
//
// That holds while a window's nonzero elements are finite and within 2^27 of each other. Every pair
// of windows is tested, and one that fails is left as it is, for the ordinary cores.
#pragma once

#include "lib/kernels/narrow/operand.cuh"

constexpr float REST_SCALE = 2048;

// The largest exponent field, and the complement of the least that belongs to a nonzero element.
struct Range {
    uint32_t most, least_complement;

    DEVICE Range over_warp() const {
        return {__reduce_max_sync(FULL_WARP, most), __reduce_max_sync(FULL_WARP, least_complement)};
    }

    // Far from both ends of f32, so that the product of two scales is a normal number.
    DEVICE int top() const {
        return MIN(MAX((int)most, 127 - 48), 127 + 48);
    }

    DEVICE bool fits() const {
        return (int)most <= top() && (int)(255 - least_complement) >= top() - 27;
    }

    // What puts the largest element just under 2^15, and its inverse.
    DEVICE float scale() const {
        return __uint_as_float((127 + 14 - (top() - 127)) << 23);
    }
    DEVICE float unscale() const {
        return __uint_as_float((top() - 14) << 23);
    }
};

// The chunks of a window that this thread loaded itself, and so may read before a barrier.
template <class Part> struct OwnChunks {
    using Words = Vector<uint32_t, 4>;
    Words at[Part::template MOST_TURNS<THREADS>];

    DEVICE Range read(const void *buffer, const Part &part) {
        uint32_t most = 0, least = ~0U;
        part.template for_each_chunk<THREADS>(threadIdx.x, [&](Chunk chunk) {
            at[chunk.turn] = *(const Words *)chunk.in_buffer.in((const uint32_t *)buffer);
#pragma unroll
            for (int e = 0; e < 4; e++) {
                const uint32_t size = 2 * at[chunk.turn].at[e];
                most = MAX(most, size);
                least = MIN(least, size - 1); // a zero wraps around
            }
        });
        return Range{most >> 24, ~least >> 24}.over_warp();
    }

    // With the rest first in one operand and second in the other, one mma.sync pairs each leading
    // half with the other's rest.
    template <bool REST_FIRST>
    DEVICE void write_halves(void *buffer, const Part &part, float scale) const {
        part.template for_each_chunk<THREADS>(threadIdx.x, [&](Chunk chunk) {
            Words halves;
#pragma unroll
            for (int e = 0; e < 4; e++) {
                const float x = __uint_as_float(at[chunk.turn].at[e]) * scale;
                const float leading = __uint_as_float(round_to_tf32(__float_as_uint(x)));
                const float rest = (x - leading) * REST_SCALE;
                halves.at[e] =
                    REST_FIRST ? f32_to_f16x2(rest, leading) : f32_to_f16x2(leading, rest);
            }
            *(Words *)chunk.in_buffer.in((uint32_t *)buffer) = halves;
        });
    }
};

// Returns what products of the halves must be multiplied by, or 0 if it left the windows as they
// were. It ends with a barrier. `scratch` has 16 bytes for each warp.
DEVICE float halve_windows(In *a, const OperandA::Part &a_part, In *b, const OperandB::Part &b_part,
                           void *scratch) {
    using Ranges = Vector<Range, 2>;
    OwnChunks<OperandA::Part> a_chunks;
    OwnChunks<OperandB::Part> b_chunks;
    Ranges ranges = {{a_chunks.read(a, a_part), b_chunks.read(b, b_part)}};
    if (threadIdx.x % WARP_SIZE == 0)
        ((Ranges *)scratch)[threadIdx.x / WARP_SIZE] = ranges;
    __syncthreads();
    ranges = ((const Ranges *)scratch)[threadIdx.x % (THREADS / WARP_SIZE)];
    const Range a_range = ranges.at[0].over_warp(), b_range = ranges.at[1].over_warp();
    const bool fits = a_range.fits() && b_range.fits();
    if (fits) {
        a_chunks.write_halves<false>(a, a_part, a_range.scale());
        b_chunks.write_halves<true>(b, b_part, b_range.scale());
    }
    __syncthreads();
    return fits ? a_range.unscale() * b_range.unscale() : 0;
}

// Adds 16 of K, which are two fragments of each operand.
DEVICE void add_halves(float (&sums)[4], const uint32_t (&a)[2][4], const uint32_t (&b)[2][2],
                       float scale) {
    const auto a_leading = [&](int i) { return __byte_perm(a[0][i], a[1][i], 0x5410); };
    const auto b_leading = [&](int i) { return __byte_perm(b[0][i], b[1][i], 0x7632); };
    // Tensor cores truncate as they add, so the long sum is left to ordinary adds.
    float leading[4] = {}, crossed[4] = {};
    mma_16x8<f16>(crossed, a[0], b[0]);
    mma_16x8<f16>(leading, {a_leading(0), a_leading(1), a_leading(2), a_leading(3)},
                  {b_leading(0), b_leading(1)});
    mma_16x8<f16>(crossed, a[1], b[1]);
#pragma unroll
    for (int e = 0; e < 4; e++)
        sums[e] += (leading[e] + crossed[e] * (1 / REST_SCALE)) * scale;
}
