// Packs f32 as halves. A row is scaled to put its largest element just under 2^15, and each k-step
// holds 32 high halves, then 32 low.
#pragma once

#include "lib/kernels/pack/run.cuh"
#include "lib/kernels/split/cut.cuh"
#include "lib/kernels/split/guard.cuh"

// `undo` is what the product must be multiplied by.
DEVICE float choose_scale(const RowMeasure &row, int depth, float &undo, uint32_t &findings) {
    const int exponent = min(max((int)(__float_as_uint(row.largest) >> 23) - 127, -64), 64);
    const float scale = __uint_as_float((127 + 14 - exponent) << 23);
    undo = __uint_as_float((127 - 14 + exponent) << 23);
    // The quantum is half the smallest f16. Half the allowance is left for the other errors.
    findings = judge_row(row, depth, 0x1p-25F * undo, sqrtf(depth) * 0x1p-24F, 0x1p45F);
    return scale;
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
