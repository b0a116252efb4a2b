// The checker's kernels. They share no code with the ladder, and take types and layouts at run
// time, so one compilation serves every problem.
#pragma once

#include "tool/check/checker.h"
#include "tool/check/compare.h"

#define CHECKER_KERNEL extern "C" __global__ __launch_bounds__(CHECKER_THREADS) void

#define FOR_EACH_INDEX(index, count)                                                               \
    for (int64_t index = (int64_t)blockIdx.x * CHECKER_THREADS + threadIdx.x, end = (count);       \
         index < end; index += (int64_t)gridDim.x * CHECKER_THREADS)

CHECKER_KERNEL fill(const __grid_constant__ Inputs inputs, Operand operand, void *array) {
    FOR_EACH_INDEX(place, input_places(&inputs, operand)) {
        input_fill(&inputs, operand, array, place - inputs.leading_gaps[operand]);
    }
}

static __device__ void store_block_verdict(const Verdict &own, Verdict *verdict) {
    __shared__ Verdict shared[CHECKER_THREADS];
    shared[threadIdx.x] = own;
    for (int half = CHECKER_THREADS / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            verdict_merge(&shared[threadIdx.x], &shared[threadIdx.x + half]);
    }
    if (threadIdx.x == 0)
        *verdict = shared[0];
    __syncthreads();
}

CHECKER_KERNEL find_changes(Changes *changes, const __grid_constant__ Inputs inputs,
                            Operand operand, const void *array) {
    Changes own = {};
    FOR_EACH_INDEX(place, input_places(&inputs, operand)) {
        note_change(&inputs, operand, array, place - inputs.leading_gaps[operand], &own);
    }
    store_block_verdict(own.elements, &changes[blockIdx.x].elements);
    store_block_verdict(own.gaps, &changes[blockIdx.x].gaps);
}

CHECKER_KERNEL compare(Verdict *verdicts, const __grid_constant__ Comparison comparison) {
    Verdict own = {};
    FOR_EACH_INDEX(index, band_elements(&comparison.inputs.problem, comparison.band)) {
        compare_element(&comparison, index, &own);
    }
    store_block_verdict(own, &verdicts[blockIdx.x]);
}

CHECKER_KERNEL reference_add(const __grid_constant__ ReferenceJob job) {
    FOR_EACH_INDEX(index, band_elements(&job.factors.problem, job.band)) {
        job.sums[index] = addition_sums(&job, index);
    }
}

using ReferencePanel = double[REFERENCE_DEPTH][REFERENCE_TILE + 1];

// Loads part of the real A, or of the real B's transpose, as panel[k][row], with zeros beyond the
// ends.
template <Operand OPERAND>
static __device__ void load_panel(const Factors &factors, Position corner, int64_t end_row,
                                  int64_t end_k, ReferencePanel &panel) {
    constexpr bool IS_A = OPERAND == OPERAND_A;
    const bool along_k = problem_matrix(&factors.problem, OPERAND).transposed != IS_A;
#pragma unroll 1
    for (int at = threadIdx.x; at < REFERENCE_DEPTH * REFERENCE_TILE; at += CHECKER_THREADS) {
        const int y = along_k ? at / REFERENCE_DEPTH : at % REFERENCE_TILE;
        const int x = along_k ? at % REFERENCE_DEPTH : at / REFERENCE_TILE;
        const int64_t row = corner.row + y, k = corner.column + x;
        panel[x][y] =
            row < end_row && k < end_k
                ? factor_at(&factors, OPERAND, {corner.item, IS_A ? row : k, IS_A ? k : row})
                : 0;
    }
}

struct RealSum {
    double sum = 0, magnitude = 0;
    __device__ void add(double a, double b) {
        sum += a * b;
        magnitude += fabs(a) * fabs(b);
    }
    __device__ Sums total() const {
        return {sum, magnitude};
    }
};

struct DoubleWidthSum {
    double sum = 0, lost = 0, magnitude = 0;
    __device__ void add(double a, double b) {
        add_product_exactly(a, b, &sum, &lost);
        magnitude += fabs(a) * fabs(b);
    }
    __device__ Sums total() const {
        return {with_lost(sum, lost), magnitude};
    }
};

struct WrappingSum {
    uint32_t sum = 0;
    __device__ void add(double a, double b) {
        sum += (uint32_t)(int32_t)a * (uint32_t)(int32_t)b;
    }
    __device__ Sums total() const {
        return {(double)sum, 0};
    }
};

// Grid x counts tiles of the band and y slices of K, which add into sums that start as zero.
template <class Accumulator> static __device__ void reference(const ReferenceJob &job) {
    constexpr int SIDE = 4, THREADS_ACROSS = REFERENCE_TILE / SIDE;
    __shared__ ReferencePanel a, b;
    const int64_t depth = real_depth(&job.factors.problem),
                  width = real_width(&job.factors.problem);
    const Matrix tiles = dense_matrix(CEIL_DIV(job.band.rows, REFERENCE_TILE),
                                      CEIL_DIV(width, REFERENCE_TILE), false);
    const Position tile = matrix_position(tiles, blockIdx.x);
    const int64_t item = job.band.first_item + tile.item,
                  end_row = job.band.first_row + job.band.rows;
    const int64_t top = job.band.first_row + tile.row * REFERENCE_TILE,
                  left = tile.column * REFERENCE_TILE;
    const int64_t slice = CEIL_DIV(depth, gridDim.y), end_k = MIN(depth, slice * (blockIdx.y + 1));
    const int y = threadIdx.x / THREADS_ACROSS, x = threadIdx.x % THREADS_ACROSS;

    Accumulator sums[SIDE][SIDE];
    for (int64_t first = slice * blockIdx.y; first < end_k; first += REFERENCE_DEPTH) {
        load_panel<OPERAND_A>(job.factors, {item, top, first}, end_row, end_k, a);
        load_panel<OPERAND_B>(job.factors, {item, left, first}, width, end_k, b);
        __syncthreads();
#pragma unroll 2
        for (int k = 0; k < REFERENCE_DEPTH; k++)
            for (int i = 0; i < SIDE; i++)
                for (int j = 0; j < SIDE; j++)
                    sums[i][j].add(a[k][y + i * THREADS_ACROSS], b[k][x + j * THREADS_ACROSS]);
        __syncthreads();
    }
#pragma unroll
    for (int at = 0; at < SIDE * SIDE; at++) {
        const int64_t row = top + y + at / SIDE * THREADS_ACROSS,
                      column = left + x + at % SIDE * THREADS_ACROSS;
        if (row >= end_row || column >= width)
            continue;
        Sums *out = &job.sums[sums_index(&job, {item, row, column})];
        const Sums total = sums[at / SIDE][at % SIDE].total();
        atomicAdd(&out->sum, total.sum);
        atomicAdd(&out->magnitude, total.magnitude);
    }
}

CHECKER_KERNEL reference_real(const __grid_constant__ ReferenceJob job) {
    reference<RealSum>(job);
}

CHECKER_KERNEL reference_f64(const __grid_constant__ ReferenceJob job) {
    reference<DoubleWidthSum>(job);
}

CHECKER_KERNEL reference_integer(const __grid_constant__ ReferenceJob job) {
    reference<WrappingSum>(job);
}

CHECKER_KERNEL gather(const __grid_constant__ Sample sample) {
    const ReferenceJob &from = sample.from, &to = sample.to;
#pragma unroll 1
    for (int which = 0; which < OPERAND_COUNT; which++) {
        const Operand operand = (Operand)which;
        const bool along_k = to.factors.problem.op == OP_GEMM;
        FOR_EACH_INDEX(index, problem_elements(&to.factors.problem, operand)) {
            const Position at =
                matrix_position(problem_matrix(&to.factors.problem, operand), index);
            const Position source = {sample.items[at.item],
                                     along_k && operand == OPERAND_B ? at.row : sample.rows[at.row],
                                     along_k && operand == OPERAND_A ? at.column
                                                                     : sample.columns[at.column]};
            if (operand == OPERAND_C)
                to.sums[index] = from.sums[sums_index(&from, source)];
            else
                element_store(to.factors.format, (void *)to.factors.at[operand], index,
                              factor_at(&from.factors, operand, source));
        }
    }
}

// A block takes all of an SM's shared memory, and the next kernel finds there what it left.
CHECKER_KERNEL stain_shared(uint64_t bits, int count) {
    extern __shared__ uint64_t words[];
    for (int index = threadIdx.x; index < count; index += CHECKER_THREADS)
        *(volatile uint64_t *)&words[index] = bits;
}
