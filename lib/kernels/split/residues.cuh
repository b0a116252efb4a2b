// f64 as residues (Ozaki's second scheme). Rows are scaled and rounded to integers whose dot
// products, by Cauchy and Schwarz, stay under half the product of the moduli. Each modulus gets a
// plane of bytes.
#pragma once

#include "lib/kernels/pack/run.cuh"
#include "lib/kernels/split/moduli.cuh"
#include "lib/kernels/split/verdict.cuh"

// Of the absolute values in a row.
struct RowMeasure {
    double largest = 0, smallest = __int_as_float(0x7F800000), sum = 0, squares = 0;

    DEVICE void add(double element) {
        const double size = fabs(element);
        largest = fmax(largest, size);
        smallest = size > 0 ? fmin(smallest, size) : smallest;
        sum += size;
        squares += size * size;
    }

    DEVICE void merge(const RowMeasure &other) {
        largest = fmax(largest, other.largest);
        smallest = fmin(smallest, other.smallest);
        sum += other.sum;
        squares += other.squares;
    }
};

struct RowPlan {
    double scale;
    RowScale<double> stored;
    uint32_t findings;
    bool is_suspect; // its weight lies in so few elements that its products will be in doubt
};

// No element of C needs a certificate if no row is lossy, or if none is uneven:
//
// - A row is lossy if the quantum is too large a part of one of its nonzero elements.
// - With means m and deviations s of |a| and |b|, the sum of |a b| is at least K (ma mb - sa sb),
//   and the loss is at most K quantum (ma + mb). The loss is within `budget` times that sum if, in
//   every row, 2 quantum m <= budget (m^2 - s^2). A row that fails that is uneven.
DEVICE RowPlan plan_row(const RowMeasure &row, int depth) {
    constexpr double RANGE = 0x1p400; // beyond it either way, squares and scales could overflow
    // Inf and NaN end up in the sum.
    if (!isfinite(row.sum) || row.largest > RANGE || row.largest < 1 / RANGE)
        return {1, {1, NEEDS_NOTHING}, row.sum == 0 ? 0 : OUT_OF_RANGE, false};
    // Five bits use nearly all the room, and still scale short numbers exactly.
    const double limit = sqrt(SQUARED_NORM) * rsqrt(row.squares);
    const double scale = __hiloint2double(__double2hiint(limit) & 0xFFFF0000, 0);
    // An eighth of the allowance is left for the roundings of scaling and unscaling.
    const double quantum = 0.5 / scale, budget = 1.75 * sqrtf(depth) * 0x1p-53;
    const double mean = row.sum / depth, mean_square = row.squares / depth;
    const bool lossy = 2 * quantum > budget * row.smallest;
    const bool uneven = 2 * quantum * mean > budget * (2 * mean * mean - mean_square);
    // The other row's elements each lose half a unit, times this row's.
    const double need = 1.001 * 0.5 * row.sum * scale / budget;
    return {scale,
            {scale, need},
            (lossy ? LOSSY : 0) | (uneven ? UNEVEN : 0),
            lossy && mean * mean < (MODULI > 14 ? 0.002 : 0.09) * mean_square};
}

template <bool IS_B> DEVICE bool sample_is_doubtful(const Guard &, int, int, const RowPlan &plan) {
    return plan.is_suspect;
}

// The product of these is a lower bound on the sum of |a b|.
DEVICE void store_magnitudes(uint8_t *row, int depth, int run, const Run &values, double scale) {
    const double factor = scale * (0.9999F * MAGNITUDE_RMS * sqrtf(depth)) * rsqrt(SQUARED_NORM);
    uint32_t bytes[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        bytes[i] = min(__double2loint(__fma_rd(fabs(values.at[i]), factor, ROUNDER)), 255);
    ((uint2 *)row)[run] = {gather_bytes(bytes, 0), gather_bytes(bytes + 4, 0)};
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
