// The reference product: for each element of C, or each part of a complex one, its sum and the size
// of what went into it.
#pragma once

#include "tool/check/factors.h"

typedef struct {
    double sum;       // of a b; for integers, right modulo 2^32
    double magnitude; // the sum of |a b|, which rounding errors scale with; 0 for integers
} Sums;

// The checker numbers C's elements item by item and row by row, however they are stored.
PORTABLE int64_t c_number(const Problem *problem, Position at) {
    return (at.item * problem->m + at.row) * problem->n + at.column;
}

PORTABLE Position c_position(const Problem *problem, int64_t number) {
    return matrix_position(dense_matrix(problem->m, problem->n, false), number);
}

// Elements of C with consecutive numbers: whole matrices of the batch, or some rows of one.
typedef struct {
    int64_t first_item, items, first_row, rows;
} Band;

typedef struct {
    Factors factors;
    Band band;     // within the factors' group
    Sums *sums;    // the band's elements, in the order of their numbers
    bool is_whole; // the factors are those of the exact pass, whose sums an f32 holds
} ReferenceJob;

PORTABLE int64_t band_elements(const Problem *problem, Band band) {
    return band.items * band.rows * problem->n;
}

PORTABLE size_t band_bytes(const Problem *problem, Band band) {
    return band.items * band.rows * real_width(problem) * sizeof(Sums);
}

PORTABLE int64_t band_start(const Problem *problem, Band band) {
    return (band.first_item * problem->m + band.first_row) * problem->n;
}

// Where the job has the sums of an element of the real C.
PORTABLE int64_t sums_index(const ReferenceJob *job, Position at) {
    return ((at.item - job->band.first_item) * job->band.rows + at.row - job->band.first_row) *
               real_width(&job->factors.problem) +
           at.column;
}

// Adds a b to `sum`, and what that lost to `lost`. f64 is checked against sums of twice its width.
PORTABLE void add_product_exactly(double a, double b, double *sum, double *lost) {
#ifdef __CUDA_ARCH__
    const double product = __dmul_rn(a, b); // never fused with the additions below
#else
    const double product = a * b;
#endif
    const double next = *sum + product, added = next - *sum;
    *lost += (*sum - (next - added)) + (product - added) + fma(a, b, -product);
    *sum = next;
}

PORTABLE double with_lost(double sum, double lost) {
    return isfinite(lost) ? sum + lost : sum;
}

PORTABLE Sums addition_sums(const ReferenceJob *job, int64_t index_in_band) {
    const Problem *problem = &job->factors.problem;
    const Position at = c_position(problem, band_start(problem, job->band) + index_in_band);
    const double a = factor_at(&job->factors, OPERAND_A, at),
                 b = factor_at(&job->factors, OPERAND_B, at);
    const Sums sums = {a + b, fmax(fabs(a), fabs(b))};
    return sums;
}

// The triple loop, on host memory: the authority on what is right.
void cpu_reference(const ReferenceJob *job);

#define SAMPLE_SIDE 16

// Picks rows of the real A, columns of the real B and their sums out of a job: a small problem for
// the triple loop.
typedef struct {
    ReferenceJob from, to; // `to` is plain, dense and row-major, and gather() fills it
    int64_t items[SAMPLE_SIDE], rows[SAMPLE_SIDE], columns[SAMPLE_SIDE];
} Sample;
