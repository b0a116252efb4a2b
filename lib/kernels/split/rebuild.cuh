// The last step of the f64 and c128 scheme: each element of C from its residues, by the Chinese
// remainder theorem. Numbers are kept as three limbs of 40 bits, whose sums are exact in f64.
//
//   MODULI  how many moduli there are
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

// The number that is 1 / `divisor` by modulus `index` and 0 by the others; for -1, the product of
// them all.
__device__ constexpr Limbs weight(int index, int divisor = 1) {
    const int own = index < 0 ? 1 : modulus(index);
    Limbs product = {{1}};
    int residue = divisor;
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

// For c128, the real part is half the sum of a modulus's two residues, and the imaginary part is
// their difference over 2 j.
template <int INDEX = 0>
DEVICE void add_planes(double (&sums)[COLUMNS][NUMBER_PARTS][LIMBS],
                       const uint32_t (&words)[NUMBER_PARTS][MODULI]) {
    constexpr Limbs OF_REAL = weight(INDEX, NUMBER_PARTS),
                    OF_IMAGINARY = weight(INDEX, NUMBER_PARTS * root_of_minus_one(INDEX));
    const auto add = [](double(&sum)[LIMBS], uint32_t biased, Limbs by) {
        // Set into a double's low bits, which is quicker than converting it.
        const double residue = __hiloint2double(0x43300000, biased) - (0x1p52 + 128 * NUMBER_PARTS);
#pragma unroll
        for (int limb = 0; limb < LIMBS; limb++)
            sum[limb] += residue * by.at[limb];
    };
#pragma unroll
    for (int column = 0; column < COLUMNS; column++) {
        const uint32_t plus = __byte_perm(words[0][INDEX] ^ 0x80808080, 0, 0x4440 + column),
                       minus = __byte_perm(words[COMPLEX][INDEX] ^ 0x80808080, 0, 0x4440 + column);
        add(sums[column][0], COMPLEX ? plus + minus : plus, OF_REAL);
        if (COMPLEX)
            add(sums[column][COMPLEX], plus - minus + 256, OF_IMAGINARY);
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
extern "C" __global__ __launch_bounds__(REBUILD_THREADS, COMPLEX ? 2 : 3) void rebuild(
    const __grid_constant__ RebuildParameters parameters) {
    const auto &[all_planes, all_bounds, pitch, all_c, shape, guard] = parameters;
    await_previous_kernel();
    if (guard.state->falls_back)
        return;
    const bool certifies = !guard.state->skips_bound;
    const int item = blockIdx.x / shape.m, row = blockIdx.x % shape.m;
    const int64_t plane_bytes = (int64_t)shape.m * pitch;
    const RowScale<double> of_row = scales_of<double>(guard.a, item)[row];
    const uint8_t *planes =
        all_planes + item * plane_bytes * MODULI * NUMBER_PARTS + (int64_t)row * pitch;
    const uint8_t *bounds = all_bounds + item * plane_bytes + (int64_t)row * pitch;
    Out *c = all_c + index_of(shape.c, item, row, 0);
    for (int left = (blockIdx.y * blockDim.x + threadIdx.x) * COLUMNS; left < pitch;
         left += gridDim.y * blockDim.x * COLUMNS) {
        uint32_t words[NUMBER_PARTS][MODULI];
        const uint8_t *from = planes + left;
#pragma unroll
        for (int plane = 0; plane < MODULI * NUMBER_PARTS; plane++, from += plane_bytes)
            words[plane / MODULI][plane % MODULI] = *(const uint32_t *)from;
        const uint32_t bound = certifies ? *(const uint32_t *)(bounds + left) : 0;
        double sums[COLUMNS][NUMBER_PARTS][LIMBS] = {};
        add_planes(sums, words);
        Vector<Out, COLUMNS> results;
        bool in_doubt = false;
#pragma unroll
        for (int i = 0; i < COLUMNS; i++) {
            const int column = min(left + i, shape.n - 1);
            const RowScale<double> &of_column = scales_of<double>(guard.b, item)[column];
            in_doubt |=
                certifies && left + i < shape.n &&
                (bound >> 8 * i & 255) * (SQUARED_NORM / 255) < of_row.need + of_column.need;
            const double scale = of_row.scale * of_column.scale;
            const Sum sum =
                number_from<Sum>(centred(sums[i][0]) / scale, centred(sums[i][COMPLEX]) / scale);
            results.at[i] = scaled(shape, sum, c + column, bias_of(shape, column));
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
