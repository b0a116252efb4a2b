// Packs f32 as halves. A row is scaled to put its largest element just under 2^15, and each k-step
// holds 32 high halves, then 32 low.
#pragma once

#include "lib/kernels/pack/run.cuh"
#include "lib/kernels/split/certify.cuh"
#include "lib/kernels/split/cut.cuh"
#include "lib/kernels/split/verdict.cuh"

// Of the absolute values in a row.
struct RowMeasure {
    uint32_t largest = 0;  // as bits, in which NaN is above Inf
    float reciprocals = 0; // at least their sum over the nonzero elements

    DEVICE void add(float element) {
        const uint32_t size = __float_as_uint(element) & 0x7FFFFFFF;
        largest = MAX(largest, size);
        reciprocals += size ? inverse_power_of_two(__uint_as_float(size)) : 0;
    }

    DEVICE void merge(const RowMeasure &other) {
        largest = MAX(largest, other.largest);
        reciprocals += other.reciprocals;
    }
};

struct RowPlan {
    float scale;
    RowScale<float> stored;
    uint32_t findings;
    bool is_suspect; // a sample of it is worth its time
};

// Half the allowance is for cutting. Of that, each operand may lose a quarter in proportion to its
// elements, and the rest covers the elements that are too small for that.
DEVICE RowPlan plan_row(const RowMeasure &row, int depth) {
    // Within this range either way, undoing one of the two scales is exact.
    constexpr int RANGE = 80;
    constexpr float QUANTUM = 0x1p-25F,
                    LARGEST = 0x1p15F; // half the smallest f16; above any element
    const int exponent = (int)(row.largest >> 23) - 127;
    const float undo = __uint_as_float((127 - 14 + MIN(MAX(exponent, -RANGE), RANGE)) << 23);
    const float budget = sqrtf(depth) * 0x1p-24F;
    // Each element below the threshold adds at least 1 to this. The margin covers its rounding.
    const float threshold = QUANTUM * undo / (budget / 4);
    const float too_small = fminf(floorf(threshold * row.reciprocals * 1.25F), depth);
    const float need =
        row.largest ? 1.01F * too_small * QUANTUM * LARGEST / (budget / 2) : NEEDS_NOTHING;
    const bool in_range = !row.largest || (exponent >= -RANGE && exponent <= RANGE);
    return {inverse_power_of_two(undo), RowScale<float>::of(undo, need),
            in_range ? 0 : OUT_OF_RANGE, too_small >= depth / 4};
}

// The whole block computes one element of C from its first row, whose plan thread 0 has. True if
// that element is so small that too many of its kind would be in doubt.
template <bool IS_B>
DEVICE bool sample_is_doubtful(const Guard &guard, int item, int row, const RowPlan &plan) {
    __shared__ float2 parts[PACK_THREADS / WARP_SIZE];
    if (!__syncthreads_or(threadIdx.x == 0 && plan.is_suspect))
        return false;
    const GuardedOperand &own = IS_B ? guard.b : guard.a, &other = IS_B ? guard.a : guard.b;
    Terms terms(own, other, item, row, (row * 0x9E3779B1U >> 8) % other.rows);
    float largest = 0;
#pragma unroll 8
    for (int k = threadIdx.x; k < guard.depth; k += PACK_THREADS) {
        terms.add<1>(own, other, {}, k, 0, guard.depth);
        largest = fmaxf(largest, fabsf(terms.b[(int64_t)k * other.k_step]));
    }
    for (int gap = 1; gap < WARP_SIZE; gap *= 2)
        largest = fmaxf(largest, __shfl_xor_sync(FULL_WARP, largest, gap));
    parts[threadIdx.x / WARP_SIZE] = {warp_total(terms.sum), largest};
    __syncthreads();
    float sum = 0;
    for (const float2 part : parts)
        sum += part.x, largest = fmaxf(largest, part.y);
    // A warp's 3000 sums can afford as many doubts as it has rounds.
    const float margin = 1000.0F / repair_rounds(guard.depth);
    return fabsf(sum) * plan.scale * 0x1p14F < margin * plan.stored.need() * largest;
}

template <bool IS_B>
DEVICE void store_run(uint8_t *row, const PackJob &, int run, const Run &values, float scale) {
    Vector<uint32_t, RUN / 2> high, low;
#pragma unroll
    for (int i = 0; i < RUN / 2; i++)
        cut_in_halves(values.at[2 * i] * scale, values.at[2 * i + 1] * scale, high.at[i],
                      low.at[i]);
    constexpr int RUNS = ROW_BYTES / 2 / sizeof high; // in a k-step
    auto *k_step = (decltype(high) *)(row + (int64_t)(run / RUNS) * ROW_BYTES);
    k_step[run % RUNS] = high;
    k_step[run % RUNS + RUNS] = low;
}
