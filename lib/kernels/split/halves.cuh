// Packs f32 as halves. A row is scaled to put its largest element just under 2^15, and each k-step
// holds 32 high halves, then 32 low.
//
// A row of c64 is an f32 row of twice the length. A column of B becomes two: (re, -im), whose
// product with such a row is a real part, and (im, re), which gives the imaginary part. For the 3M
// method, either operand becomes three planes instead: re, im and re + im.
#pragma once

#include "lib/kernels/pack/run.cuh"
#include "lib/kernels/split/certify.cuh"
#include "lib/kernels/split/cut.cuh"
#include "lib/kernels/split/verdict.cuh"

// The f32 numbers that are cut for each element.
constexpr int PIECES = NUMBER_PARTS + THREE_M;

DEVICE float piece_of(In element, int piece) {
    return piece == 2 ? part_of(element, 0) + part_of(element, 1) : part_of(element, piece);
}

// Of the absolute values in a row.
struct RowMeasure {
    uint32_t largest = 0; // as bits, in which NaN is above Inf

    DEVICE void merge(const RowMeasure &other) {
        largest = MAX(largest, other.largest);
    }
};

// Of those that one thread reads.
struct ThreadMeasure : RowMeasure {
    float reciprocals = 0; // at least their sum over the nonzero ones

    DEVICE void add(In element) {
#pragma unroll
        for (int piece = 0; piece < PIECES; piece++) {
            const uint32_t size = __float_as_uint(piece_of(element, piece)) & 0x7FFFFFFF;
            largest = MAX(largest, size);
            reciprocals += size ? inverse_power_of_two(__uint_as_float(size)) : 0;
        }
    }
};

struct RowPlan {
    float scale;
    RowScale<float> stored;
    uint32_t findings; // in any of the block's rows
    bool is_suspect;   // a sample of it is worth its time
};

// Half the allowance is for cutting. Of that, each operand may lose a quarter in proportion to its
// elements, and the rest covers the elements that are too small for that. The 3M method's terms may
// add up to twice the plain ones, so its operands get an eighth each.
//
// All the block's threads call it. The row's threads count those elements in `tally`, which is 0.
DEVICE RowPlan plan_row(const RowMeasure &row, const ThreadMeasure &own, const PackJob &job,
                        uint32_t &tally) {
    // Within this range either way, undoing one of the two scales is exact.
    constexpr int RANGE = 80;
    constexpr float QUANTUM = 0x1p-25F; // half the smallest f16
    constexpr float LARGEST = 0x1p15F;  // above any element
    const int exponent = (int)(row.largest >> 23) - 127, depth = job.depth * NUMBER_PARTS;
    const float undo = __uint_as_float((127 - 14 + MIN(MAX(exponent, -RANGE), RANGE)) << 23);
    const float budget = sqrtf(depth) * 0x1p-24F;
    // Each element below the threshold adds at least 1 to this. The margin covers its rounding.
    const float threshold = QUANTUM * undo / (budget / (THREE_M ? 8 : 4));
    const uint32_t own_elements = ((job.runs - 1 >> job.lanes_log2) + 1) * RUN * PIECES;
    const uint32_t own_too_small =
        fminf(threshold * own.reciprocals * 1.25F, 1.001F * own_elements);
    if (own_too_small)
        atomicAdd(&tally, own_too_small);
    const bool in_range = !row.largest || (exponent >= -RANGE && exponent <= RANGE);
    const uint32_t findings = __syncthreads_or(!in_range) ? OUT_OF_RANGE : 0;
    const float too_small = MIN(tally, (uint32_t)job.depth * PIECES);
    const float need =
        row.largest ? 1.01F * too_small * QUANTUM * LARGEST / (budget / 2) : NEEDS_NOTHING;
    return {inverse_power_of_two(undo), RowScale<float>::of(undo, need), findings,
            too_small >= depth / 4};
}

// The whole block computes one element of C from its first row, whose plan thread 0 has. True if
// that element is so small that too many of its kind would be in doubt.
template <bool IS_B>
DEVICE bool sample_is_doubtful(const Guard &guard, int item, int row, const RowPlan &plan) {
    struct Share {
        Number sum;
        float largest;
    };
    __shared__ Share shares[PACK_THREADS / WARP_SIZE];
    if (!__syncthreads_or(threadIdx.x == 0 && plan.is_suspect))
        return false;
    const GuardedOperand &own = IS_B ? guard.b : guard.a, &other = IS_B ? guard.a : guard.b;
    const int other_rows = other.rows / (IS_B ? 1 : NUMBER_PARTS);
    Terms terms(own, other, item, row, (row * 0x9E3779B1U >> 8) % other_rows);
    float largest = 0;
#pragma unroll 8
    for (int k = threadIdx.x; k < guard.depth; k += PACK_THREADS) {
        terms.add<1>(own, other, {}, k, 0, guard.depth);
        largest = fmaxf(largest, magnitude_of(terms.b[(int64_t)k * other.k_step]));
    }
    for (int gap = 1; gap < WARP_SIZE; gap *= 2)
        largest = fmaxf(largest, __shfl_xor_sync(FULL_WARP, largest, gap));
    shares[threadIdx.x / WARP_SIZE] = {warp_total(terms.sum), largest};
    __syncthreads();
    Number sum = {};
    for (const Share share : shares)
        sum += share.sum, largest = fmaxf(largest, share.largest);
    // A warp's 3000 sums can afford as many doubts as it has rounds.
    const float margin = 1000.0F / repair_rounds(guard.depth);
    return magnitude_of(sum) * plan.scale * 0x1p14F < margin * plan.stored.need() * largest;
}

// part(i) is f32 number i of the run.
template <class Part> DEVICE void store_halves(uint8_t *row, int run, Part part) {
    constexpr int WORDS = RUN * (THREE_M ? 1 : NUMBER_PARTS) / 2;
    Vector<uint32_t, WORDS> high, low;
#pragma unroll
    for (int i = 0; i < WORDS; i++)
        cut_in_halves(part(2 * i), part(2 * i + 1), high.at[i], low.at[i]);
    constexpr int RUNS = ROW_BYTES / 2 / sizeof high; // in a k-step
    auto *k_step = (decltype(high) *)(row + (int64_t)(run / RUNS) * ROW_BYTES);
    k_step[run % RUNS] = high;
    k_step[run % RUNS + RUNS] = low;
}

template <bool IS_B>
DEVICE void store_run(uint8_t *row, const PackJob &job, int run, const Run &values, float scale) {
    const auto part = [&](int i) {
        return part_of(values.at[i / NUMBER_PARTS], i % NUMBER_PARTS) * scale;
    };
    if constexpr (THREE_M) {
#pragma unroll
        for (int piece = 0; piece < PIECES; piece++)
            store_halves(row + piece * job.plane_bytes, run,
                         [&](int i) { return piece_of(values.at[i], piece) * scale; });
    } else if constexpr (COMPLEX && IS_B) {
        store_halves(row, run, [&](int i) { return i % 2 ? -part(i) : part(i); });
        store_halves(row + job.plane_bytes, run, [&](int i) { return part(i ^ 1); });
    } else {
        store_halves(row, run, part);
    }
}
