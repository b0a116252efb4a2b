// f64 and c128 as residues (Ozaki's second scheme). Rows are scaled and rounded to integers whose
// dot products, by Cauchy and Schwarz, stay under half the product of the moduli. Each modulus gets
// a plane of bytes, or two for c128.
#pragma once

#include "lib/kernels/pack/run.cuh"
#include "lib/kernels/split/moduli.cuh"
#include "lib/kernels/split/verdict.cuh"

// Of the magnitudes in a row.
struct RowMeasure {
    double largest = 0, smallest = __int_as_float(0x7F800000), sum = 0, squares = 0;

    DEVICE void add(In element) {
        const double size = magnitude_of(element);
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

using ThreadMeasure = RowMeasure;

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
DEVICE RowPlan plan_own_row(const RowMeasure &row, int depth) {
    constexpr double RANGE = 0x1p400; // beyond it either way, squares and scales could overflow
    // Inf and NaN end up in the sum.
    if (!isfinite(row.sum) || row.largest > RANGE || row.largest < 1 / RANGE)
        return {1, {1, NEEDS_NOTHING}, row.sum == 0 ? 0 : OUT_OF_RANGE, false};
    // Five bits use nearly all the room, and still scale short numbers exactly.
    const double limit = sqrt(SQUARED_NORM) * rsqrt(row.squares);
    const double scale = __hiloint2double(__double2hiint(limit) & 0xFFFF0000, 0);
    // An eighth of the allowance is left for the roundings of scaling and unscaling.
    const double quantum = 0.5 / scale, budget = 1.75 * sqrtf(depth * NUMBER_PARTS) * 0x1p-53;
    const double mean = row.sum / depth, mean_square = row.squares / depth;
    const bool lossy = 2 * quantum > budget * row.smallest;
    const bool uneven = 2 * quantum * mean > budget * (2 * mean * mean - mean_square);
    // The other row's elements each lose half a unit, times this row's.
    const double need = 1.001 * 0.5 * row.sum * scale / budget;
    return {scale,
            {scale, need},
            (lossy ? LOSSY : 0) | (uneven ? UNEVEN : 0),
            lossy && mean * mean < (MODULI > 14 + COMPLEX ? 0.002 : 0.09) * mean_square};
}

// All the block's threads call it, and get the findings of all its rows.
DEVICE RowPlan plan_row(const RowMeasure &row, const ThreadMeasure &, const PackJob &job,
                        uint32_t &) {
    RowPlan plan = plan_own_row(row, job.depth);
#pragma unroll
    for (uint32_t flag = 1; flag < VOTE; flag *= 2)
        plan.findings |= __syncthreads_or(plan.findings & flag) ? flag : 0;
    return plan;
}

template <bool IS_B> DEVICE bool sample_is_doubtful(const Guard &, int, int, const RowPlan &plan) {
    return plan.is_suspect;
}

// The low byte of each of a run's words.
DEVICE void store_bytes(uint8_t *to, const uint32_t (&words)[RUN]) {
    Vector<uint32_t, RUN / 4> bytes;
#pragma unroll
    for (int i = 0; i < RUN / 4; i++)
        bytes.at[i] = gather_bytes(words + 4 * i, 0);
    *(decltype(bytes) *)to = bytes;
}

// The product of these is a lower bound on the sum of |a b|.
DEVICE void store_magnitudes(uint8_t *row, int depth, int run, const Run &values, double scale) {
    const double factor = scale * (0.9999F * MAGNITUDE_RMS * sqrtf(depth)) * rsqrt(SQUARED_NORM);
    uint32_t bytes[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        bytes[i] = min(__double2loint(__fma_rd(magnitude_of(values.at[i]), factor, ROUNDER)), 255);
    store_bytes(row + (int64_t)run * RUN, bytes);
}

// An integer, high 2^32 + low.
struct Wide {
    double high, low;
};

struct Modulus {
    double carry, root, reciprocal; // 2^32 and j, by it
    unsigned divisor;

    // Congruent to the number, and small enough for its quotient to round the right way.
    DEVICE double folded(Wide number) const {
        return fma(number.high, carry, number.low);
    }

    DEVICE uint32_t residue(double folded) const {
        return __double2loint(folded + ROUNDER) -
               __double2loint(fma(folded, reciprocal, ROUNDER)) * divisor;
    }
};

__device__ constexpr Vector<Modulus, MODULI> list_moduli() {
    Vector<Modulus, MODULI> list = {};
    for (int i = 0; i < MODULI; i++)
        list.at[i] = {(double)((1LL << 32) % modulus(i)), (double)root_of_minus_one(i),
                      1.0 / modulus(i), (unsigned)modulus(i)};
    return list;
}

// For c128, the planes of re - j im follow all those of re + j im.
DEVICE void store_planes(uint8_t *to, int64_t plane_bytes,
                         const Wide (&numbers)[RUN][NUMBER_PARTS]) {
    static __constant__ constexpr Vector<Modulus, MODULI> moduli = list_moduli();
    constexpr int UNROLL = COMPLEX ? 1 : MODULI; // or it would spill
#pragma unroll UNROLL
    for (int index = 0; index < MODULI; index++, to += plane_bytes) {
        const Modulus by = moduli.at[index];
        uint32_t plus[RUN], minus[RUN];
#pragma unroll
        for (int i = 0; i < RUN; i++) {
            const double re = by.folded(numbers[i][0]), im = by.folded(numbers[i][COMPLEX]);
            plus[i] = by.residue(COMPLEX ? fma(im, by.root, re) : re);
            minus[i] = by.residue(fma(im, -by.root, re));
        }
        store_bytes(to, plus);
        if (COMPLEX)
            store_bytes(to + MODULI * plane_bytes, minus);
    }
}

template <bool IS_B>
DEVICE void store_run(uint8_t *row, const PackJob &job, int run, const Run &values, double scale) {
    Wide numbers[RUN][NUMBER_PARTS];
#pragma unroll
    for (int i = 0; i < RUN; i++)
#pragma unroll
        for (int part = 0; part < NUMBER_PARTS; part++) {
            const double value = part_of(values.at[i], part);
            const double high = fma(value, scale * 0x1p-32, ROUNDER) - ROUNDER;
            numbers[i][part] = {high, fma(value, scale, high * -0x1p32) + ROUNDER - ROUNDER};
        }
    store_planes(row + (int64_t)run * RUN, job.plane_bytes, numbers);
}
