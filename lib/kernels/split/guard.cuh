// The range guard. Scaled for its row, each element is stored to within a fixed quantum, so small
// ones lose bits. That is harmless in either of two cases, and otherwise the call falls back:
//
// - No row is lossy: the quantum is a small enough part of every nonzero element.
// - No row is uneven. With means m and deviations s of |a| and |b|, the sum of |a b| is at least
//   K (ma mb - sa sb), and the loss is at most K quantum (ma + mb). The loss is then within
//   `budget` times that sum if, in every row, 2 quantum m <= budget (m^2 - s^2).
#pragma once

#include "lib/kernels/common.cuh"
#include "lib/kernels/scheme.h"

enum : uint32_t { LOSSY = 1, UNEVEN = 2 };

// Of the absolute values in a row.
struct RowMeasure {
    In largest = 0, smallest = (In)__int_as_float(0x7F800000), sum = 0, squares = 0;

    DEVICE void add(In element) {
        const In size = fabs(element);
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

// Beyond `range` either way, squares and scales could overflow. `budget` is the part of the
// allowance, relative to the sum of |a b|, that quantising may use.
DEVICE uint32_t judge_row(const RowMeasure &row, int depth, In quantum, In budget, In range) {
    if (row.sum == 0)
        return 0;
    // Inf and NaN end up in the sum.
    if (!isfinite(row.sum) || row.largest > range || row.largest < 1 / range)
        return LOSSY | UNEVEN;
    const In mean = row.sum / depth, mean_square = row.squares / depth;
    const bool lossy = 2 * quantum > budget * row.smallest;
    const bool uneven = 2 * quantum * mean > budget * (2 * mean * mean - mean_square);
    return (lossy ? LOSSY : 0) | (uneven ? UNEVEN : 0);
}

// One thread of each block reports. True if it is the last to do so.
DEVICE bool report_findings(uint32_t findings, uint32_t *counters) {
    if (findings) {
        atomicOr(counters + COUNTER_FINDINGS, findings);
        __threadfence();
    }
    return atomicInc(counters + COUNTER_PACKED, gridDim.x - 1) == gridDim.x - 1;
}

// By the last to report, which also leaves the counters clear for the next call.
DEVICE void give_verdict(uint32_t *counters, uint32_t *fallback) {
    __threadfence();
    *fallback = atomicExch(counters + COUNTER_FINDINGS, 0) == (LOSSY | UNEVEN);
}
