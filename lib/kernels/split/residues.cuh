// f64 as residues (Ozaki's second scheme). Rows are scaled and rounded to integers whose dot
// products, by Cauchy and Schwarz, stay under half the product of the moduli. Each modulus gets a
// plane of bytes.
#pragma once

#include "lib/kernels/pack/run.cuh"
#include "lib/kernels/split/guard.cuh"
#include "lib/kernels/split/moduli.cuh"

__device__ constexpr double moduli_product() {
    double product = 1;
    for (int i = 0; i < MODULI; i++)
        product *= modulus(i);
    return product;
}

// `undo` is what the product must be divided by.
DEVICE double choose_scale(const RowMeasure &row, int depth, double &undo, uint32_t &findings) {
    constexpr double SQUARED_NORM = 0.49 * moduli_product(), RANGE = 0x1p400;
    const bool in_range = row.largest <= RANGE && row.largest >= 1 / RANGE;
    const double limit = in_range ? sqrt(SQUARED_NORM) * rsqrt(row.squares) : 1;
    // Five bits use nearly all the room, and still scale short numbers exactly.
    const double scale = undo = __hiloint2double(__double2hiint(limit) & 0xFFFF0000, 0);
    // An eighth of the allowance is left for the roundings of scaling and unscaling.
    findings = judge_row(row, depth, 0.5 / scale, 1.75 * sqrtf(depth) * 0x1p-53, RANGE);
    return scale;
}

template <int INDEX = 0>
DEVICE void store_planes(uint8_t *to, int64_t plane_bytes, const double (&high)[RUN],
                         const double (&low)[RUN]) {
    constexpr int DIVISOR = modulus(INDEX), WEIGHT = (1LL << 32) % DIVISOR;
    uint32_t residues[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        // Congruent to the whole, and small enough for its quotient to round the right way.
        const double folded = fma(high[i], (double)WEIGHT, low[i]);
        const int quotient = __double2loint(fma(folded, 1.0 / DIVISOR, ROUNDER));
        residues[i] = __double2loint(folded + ROUNDER) - quotient * (unsigned)DIVISOR;
    }
    *(uint2 *)to = {gather_bytes(residues, 0), gather_bytes(residues + 4, 0)};
    if constexpr (INDEX + 1 < MODULI)
        store_planes<INDEX + 1>(to + plane_bytes, plane_bytes, high, low);
}

template <bool IS_B>
DEVICE void store_run(uint8_t *row, const PackJob &job, int run, const Run &values, double scale) {
    // Each integer is high 2^32 + low.
    double high[RUN], low[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        high[i] = fma(values.at[i], scale * 0x1p-32, ROUNDER) - ROUNDER;
        low[i] = fma(values.at[i], scale, high[i] * -0x1p32) + ROUNDER - ROUNDER;
    }
    store_planes(row + (int64_t)run * RUN, job.plane_bytes, high, low);
}
