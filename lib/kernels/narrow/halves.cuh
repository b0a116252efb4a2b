// f32 on the tensor cores. An element is its leading 11 bits and a rest, and three products of
// those halves give an f32 product to within its last three bits. A block measures every pair of
// windows, and takes the quickest way that keeps all those bits:
//
// - As f16, where each window's nonzero elements are finite and within 2^27 of each other. The
//   block scales a window by a power of two, and replaces each element by its halves.
// - As tf32, which has f32's exponents at half the rate. Each warp halves what it reads.
// - On the ordinary cores, where a rest would be subnormal, or a half or a product might overflow.
//
// Each part of a c64 counts as an element, and each part of its sum is a real sum of 2 K terms.
#pragma once

#include "lib/kernels/complex_mma.cuh"
#include "lib/kernels/narrow/operand.cuh"

struct Method {
    enum { F16_HALVES, TF32_HALVES, ORDINARY } kind;
    float scale; // of products of f16 halves
};

constexpr int ELEMENT_PARTS = is_complex<In> ? 2 : 1;
constexpr float REST_SCALE = 2048; // of an f16 rest

// Exponent fields: the largest, and the complement of the least that a nonzero element has.
struct Range {
    static constexpr int NOT_FINITE = 255;
    uint32_t most, least_complement;

    DEVICE Range over_warp() const {
        return {__reduce_max_sync(FULL_WARP, most), __reduce_max_sync(FULL_WARP, least_complement)};
    }

    DEVICE int least() const {
        return 255 - least_complement;
    }

    // Far from both ends of f32, so that the product of two scales is a normal number.
    DEVICE int top() const {
        return MIN(MAX((int)most, 127 - 48), 127 + 48);
    }

    DEVICE bool fits_f16() const {
        return (int)most <= top() && least() >= top() - 27;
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
    const Part &part;
    Words at[Part::template MOST_TURNS<THREADS>];

    // What lies beside a line counts as zeros.
    DEVICE OwnChunks(const In *buffer, const Part &part) : part(part) {
        part.template for_each_chunk<THREADS>(threadIdx.x, [&](Chunk chunk) {
            at[chunk.turn] = *(const Words *)chunk.in_buffer.in(buffer);
#pragma unroll
            for (int e = 0; !Part::IS_IN_CHUNKS && e < 4; e++)
                if (e / ELEMENT_PARTS < chunk.first || e / ELEMENT_PARTS >= chunk.end)
                    at[chunk.turn].at[e] = 0;
        });
    }

    // Visits each element's bits with the sign shifted out.
    template <class Visit> DEVICE void for_each_size(Visit visit) const {
        // A factor that the compiler cannot see keeps this off the unit that compares.
        const uint32_t two = 2 * blockDim.y;
        part.template for_each_chunk<THREADS>(threadIdx.x, [&](Chunk chunk) {
#pragma unroll
            for (int e = 0; e < 4; e++)
                visit(two * at[chunk.turn].at[e]);
        });
    }

    DEVICE Range range() const {
        uint32_t most = 0, least = ~0U;
        for_each_size([&](uint32_t size) {
            most = MAX(most, size);
            least = MIN(least, size - 1); // a zero wraps around
        });
        return {most >> 24, ~least >> 24};
    }

    DEVICE int most_finite() const {
        uint32_t most = 1 << 24;
        for_each_size([&](uint32_t size) { most = MAX(most, size + (1 << 24)); }); // Inf wraps
        return (most >> 24) - 1;
    }

    // With the rest first in one operand and second in the other, one mma.sync pairs each leading
    // half with the other's rest.
    template <bool REST_FIRST> DEVICE void write_f16_halves(In *buffer, float scale) const {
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
            *(Words *)chunk.in_buffer.in(buffer) = halves;
        });
    }
};

// From exponent field 24 up, an element's last bit is a normal number. With fields that add up to
// MOST_OF_BOTH, a product is at most 2^122, and a sum of 16 is finite.
DEVICE bool fit_tf32(int least, int most_of_a, int most_of_b) {
    constexpr int MOST_OF_BOTH = 2 * 127 + 120;
    return least >= 24 && MAX(most_of_a, most_of_b) < 254 && most_of_a + most_of_b <= MOST_OF_BOTH;
}

// It ends with a barrier. `scratch` has 16 bytes for each warp.
DEVICE Method halve_windows(In *a, const WindowA &a_part, In *b, const WindowB &b_part,
                            Vector<Range, 2> *scratch) {
    const OwnChunks<WindowA> a_chunks(a, a_part);
    const OwnChunks<WindowB> b_chunks(b, b_part);
    Vector<Range, 2> ranges = {{a_chunks.range().over_warp(), b_chunks.range().over_warp()}};
    if (threadIdx.x % WARP_SIZE == 0)
        scratch[threadIdx.x / WARP_SIZE] = ranges;
    __syncthreads();
    ranges = scratch[threadIdx.x % (THREADS / WARP_SIZE)];
    const Range a_range = ranges.at[0].over_warp(), b_range = ranges.at[1].over_warp();
    if (a_range.fits_f16() && b_range.fits_f16()) {
        a_chunks.write_f16_halves<false>(a, a_range.scale());
        b_chunks.write_f16_halves<true>(b, b_range.scale());
        __syncthreads();
        return {Method::F16_HALVES, a_range.unscale() * b_range.unscale()};
    }
    const int least = MIN(a_range.least(), b_range.least());
    bool fits = fit_tf32(least, a_range.most, b_range.most);
    // Inf and NaN do no harm, but they hide the largest finite element, which each thread must
    // seek.
    if (MAX(a_range.most, b_range.most) == Range::NOT_FINITE) {
        const int most = MAX(a_chunks.most_finite(), b_chunks.most_finite());
        fits = fit_tf32(least, most, most);
    }
    // The compiler cannot see that a warp agrees on a barrier's vote, and would give the loop
    // around this no uniform registers.
    return {__reduce_max_sync(FULL_WARP, __syncthreads_or(!fits)) ? Method::ORDINARY
                                                                  : Method::TF32_HALVES};
}

// Adds COUNT fragments of each operand, of 8 terms each.
template <int COUNT>
DEVICE void add_f16_halves(float (&sums)[4], const uint32_t (&a)[COUNT][4],
                           const uint32_t (&b)[COUNT][2], float scale) {
    // Tensor cores truncate as they add, so the long sum is left to ordinary adds.
    float leading[4] = {}, crossed[4] = {};
#pragma unroll
    for (int f = 0; f < COUNT; f += 2) {
        const auto a_leading = [&](int i) { return __byte_perm(a[f][i], a[f + 1][i], 0x5410); };
        const auto b_leading = [&](int i) { return __byte_perm(b[f][i], b[f + 1][i], 0x7632); };
        mma_16x8<f16>(crossed, a[f], b[f]);
        mma_16x8<f16>(leading, {a_leading(0), a_leading(1), a_leading(2), a_leading(3)},
                      {b_leading(0), b_leading(1)});
        mma_16x8<f16>(crossed, a[f + 1], b[f + 1]);
    }
#pragma unroll
    for (int e = 0; e < 4; e++)
        sums[e] += (leading[e] + crossed[e] * (1 / REST_SCALE)) * scale;
}

// Two fragments, which are 16 terms. A rest has up to 12 bits, of which the tensor cores keep 11.
template <int WORDS> struct Tf32Halves {
    uint32_t leading[2][WORDS], rest[2][WORDS];

    DEVICE explicit Tf32Halves(const uint32_t (*words)[WORDS]) {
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

// The small products come first, so that less is truncated.
DEVICE void add_tf32_terms(float (&sums)[4], const Tf32Halves<4> &a, const Tf32Halves<2> &b) {
    float product[4] = {};
#pragma unroll
    for (int f = 0; f < 2; f++) {
        mma_16x8<tf32>(product, a.rest[f], b.leading[f]);
        mma_16x8<tf32>(product, a.leading[f], b.rest[f]);
    }
    // The rest of an Inf is NaN. That is dropped here, and the leading halves alone decide.
#pragma unroll
    for (int e = 0; e < 4; e++)
        product[e] = fmaxf(product[e], -0x1p127F);
#pragma unroll
    for (int f = 0; f < 2; f++)
        mma_16x8<tf32>(product, a.leading[f], b.leading[f]);
#pragma unroll
    for (int e = 0; e < 4; e++)
        sums[e] += product[e];
}

template <int COUNT>
DEVICE void add_tf32_halves(float (&sums)[4], const uint32_t (&a)[COUNT][4],
                            const uint32_t (&b)[COUNT][2]) {
#pragma unroll
    for (int f = 0; f < COUNT; f += 2)
        add_tf32_terms(sums, Tf32Halves<4>(a + f), Tf32Halves<2>(b + f));
}

// The bits that negate a word which holds one number, or both halves of one.
constexpr uint32_t F32_SIGN = 0x80000000, F16_PAIR_SIGNS = 0x80008000;

// Calls add(sums, a, b) for each real sum of real terms that these fragments make.
template <uint32_t SIGNS, int COUNT, class Add>
DEVICE void add_real_terms(float (&sums)[4], const uint32_t (&a)[COUNT][4],
                           const uint32_t (&b)[COUNT][2], Add add) {
    add(sums, a, b);
}

template <uint32_t SIGNS, int COUNT, class Add>
DEVICE void add_real_terms(c64 (&sums)[4], const c64 (&a)[COUNT][4], const c64 (&b)[COUNT][2],
                           Add add) {
#pragma unroll
    for (int part = 0; part < 2; part++) {
        uint32_t left[2 * COUNT][4], right[2 * COUNT][2];
        float four[4];
#pragma unroll
        for (int f = 0; f < 2 * COUNT; f++) {
            const int of_a = f % 2, of_b = of_a ^ part;
            const bool negates = (of_a & of_b) ^ (of_a & A_CONJUGATED) ^ (of_b & B_CONJUGATED);
#pragma unroll
            for (int i = 0; i < 4; i++)
                left[f][i] = gathered(__float_as_uint(part_of(a[f / 2][i], of_a)));
#pragma unroll
            for (int i = 0; i < 2; i++)
                right[f][i] =
                    gathered(__float_as_uint(part_of(b[f / 2][i], of_b)) ^ negates * SIGNS);
        }
#pragma unroll
        for (int e = 0; e < 4; e++)
            four[e] = part_of(sums[e], part);
        add(four, left, right);
#pragma unroll
        for (int e = 0; e < 4; e++)
            (part ? sums[e].im : sums[e].re) = four[e];
    }
}
