// The last step of the f64 scheme: each element of C from its residues, by the Chinese remainder
// theorem. Numbers are kept as three limbs of 40 bits, whose sums are exact in f64.
//
//   MODULI  how many planes of residues there are
#pragma once

#include "lib/kernels/split/guard.cuh"
#include "lib/kernels/split/moduli.cuh"

constexpr int LIMBS = 3, LIMB_BITS = 40;
constexpr double LIMB = 1LL << LIMB_BITS;

struct Limbs {
    int64_t at[LIMBS];

    __device__ constexpr void multiply(int factor) {
        int64_t carry = 0;
        for (int i = 0; i < LIMBS; i++) {
            at[i] = at[i] * factor + carry;
            carry = at[i] >> LIMB_BITS;
            at[i] -= carry << LIMB_BITS;
        }
    }
};

// The number that is 1 by modulus `index` and 0 by the others; for -1, the product of them all.
__device__ constexpr Limbs weight(int index) {
    const int own = index < 0 ? 1 : modulus(index);
    Limbs product = {{1}};
    int residue = 1;
    for (int i = 0; i < MODULI; i++)
        if (i != index) {
            product.multiply(modulus(i));
            residue = residue * modulus(i) % own;
        }
    int inverse = 1;
    while (inverse * residue % own != 1 % own)
        inverse++;
    product.multiply(inverse);
    return product;
}

constexpr int COLUMNS = 4; // of each thread: a word of each plane

template <int INDEX = 0>
DEVICE void add_planes(double (&sums)[COLUMNS][LIMBS], const uint32_t (&words)[MODULI]) {
    constexpr Limbs WEIGHT = weight(INDEX);
#pragma unroll
    for (int column = 0; column < COLUMNS; column++) {
        // Set into a double's low bits, which is quicker than converting it.
        const uint32_t biased = __byte_perm(words[INDEX] ^ 0x80808080, 0, 0x4440 + column);
        const double residue = __hiloint2double(0x43300000, biased) - (0x1p52 + 128);
        sums[column][0] += residue * WEIGHT.at[0];
        sums[column][1] += residue * WEIGHT.at[1];
        sums[column][2] += residue * WEIGHT.at[2];
    }
    if constexpr (INDEX + 1 < MODULI)
        add_planes<INDEX + 1>(sums, words);
}

// The number nearest 0 that is congruent to the sum.
DEVICE double centred(const double (&sum)[LIMBS]) {
    constexpr Limbs ALL = weight(-1);
    constexpr double PER_TOP_LIMB = 1 / (ALL.at[2] + ALL.at[1] / LIMB);
    const double quotient = fma(sum[2], PER_TOP_LIMB, ROUNDER) - ROUNDER;
    const double low = sum[0] - quotient * ALL.at[0], middle = sum[1] - quotient * ALL.at[1],
                 high = sum[2] - quotient * ALL.at[2];
    // With the carry moved up, a result that fits in f64 comes out exact.
    const double carry = fma(low, 1 / LIMB, ROUNDER) - ROUNDER;
    return fma(fma(high, LIMB, middle + carry), LIMB, fma(carry, -LIMB, low));
}

static_assert(COLUMNS * WARP_SIZE == cell_columns(sizeof(double)), "a warp takes a cell at a time");

// Grid x counts rows, and y pieces of a row.
extern "C" __global__
__launch_bounds__(256, 3) void rebuild(const __grid_constant__ RebuildParameters parameters) {
    const auto &[all_planes, all_bounds, pitch, all_c, shape, guard] = parameters;
    await_previous_kernel();
    if (guard.state->falls_back)
        return;
    const bool certifies = !guard.state->skips_bound;
    const int item = blockIdx.x / shape.m, row = blockIdx.x % shape.m;
    const int64_t plane_bytes = (int64_t)shape.m * pitch;
    const RowScale<double> of_row = scales_of<double>(guard.a, item)[row];
    const uint8_t *planes = all_planes + item * plane_bytes * MODULI + (int64_t)row * pitch;
    const uint8_t *bounds = all_bounds + item * plane_bytes + (int64_t)row * pitch;
    double *c = all_c + index_of(shape.c, item, row, 0);
    for (int left = (blockIdx.y * blockDim.x + threadIdx.x) * COLUMNS; left < pitch;
         left += gridDim.y * blockDim.x * COLUMNS) {
        uint32_t words[MODULI];
#pragma unroll
        for (int plane = 0; plane < MODULI; plane++)
            words[plane] = *(const uint32_t *)(planes + plane * plane_bytes + left);
        const uint32_t bound = certifies ? *(const uint32_t *)(bounds + left) : 0;
        double sums[COLUMNS][LIMBS] = {};
        add_planes(sums, words);
        Vector<double, COLUMNS> results;
        bool in_doubt = false;
#pragma unroll
        for (int i = 0; i < COLUMNS; i++) {
            const int column = min(left + i, shape.n - 1);
            const RowScale<double> &of_column = scales_of<double>(guard.b, item)[column];
            in_doubt |=
                certifies && left + i < shape.n &&
                (bound >> 8 * i & 255) * (SQUARED_NORM / 255) < of_row.need + of_column.need;
            results.at[i] = scaled(shape, centred(sums[i]) / (of_row.scale * of_column.scale),
                                   c + column, bias_of(shape, column));
        }
        if (certifies) {
            const bool abandons = __any_sync(FULL_WARP, in_doubt);
            mark_cells<double, 1, COLUMNS * WARP_SIZE>(
                guard, item, row, left - threadIdx.x % WARP_SIZE * COLUMNS, abandons);
            if (abandons)
                continue;
        }
        if ((size_t)c % 16 == 0 && left + COLUMNS <= shape.n) {
            *(decltype(results) *)(c + left) = results;
            continue;
        }
#pragma unroll
        for (int i = 0; i < COLUMNS; i++)
            if (left + i < shape.n)
                c[left + i] = results.at[i];
    }
}
