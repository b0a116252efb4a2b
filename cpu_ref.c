// The triple loop, summing in f64 (twice that for f64) or in wrapping integers.
#include "tool/base/simd.h"
#include "tool/base/watch.h"
#include "tool/check/reference.h"

#include <omp.h>
#include <stdlib.h>

// A piece of C and the part of B that it is meeting, sized to stay in a core's cache.
enum { PIECE_ROWS = 64, PIECE_COLUMNS = 128, PIECE_DEPTH = 64 };

typedef struct {
    double sum[PIECE_COLUMNS], lost[PIECE_COLUMNS], magnitude[PIECE_COLUMNS];
    uint32_t wrapped[PIECE_COLUMNS];
} RowSums;

typedef struct {
    double real[PIECE_COLUMNS];
    uint32_t wrapped[PIECE_COLUMNS];
} RowOfB;

typedef struct {
    RowSums c[PIECE_ROWS];
    RowOfB b[PIECE_DEPTH];
} Piece;

static uint32_t wrap(double whole) {
    return (uint32_t)(int64_t)whole;
}

// Its caller, which a sanitizer does check, reaches the same elements.
FOR_EACH_VECTOR_UNIT UNSANITIZED static void add_terms(Format format, const double *a,
                                                       const RowOfB *restrict b, int depth,
                                                       int columns, RowSums *restrict c) {
    for (int k = 0; k < depth; k++) {
        if (format_is_integer(format)) {
            const uint32_t factor = wrap(a[k]);
            for (int j = 0; j < columns; j++)
                c->wrapped[j] += factor * b[k].wrapped[j];
            continue;
        }
        const double factor = a[k];
        for (int j = 0; j < columns; j++)
            c->magnitude[j] += fabs(factor * b[k].real[j]);
        if (format.bytes == 8)
            for (int j = 0; j < columns; j++)
                add_product_exactly(factor, b[k].real[j], &c->sum[j], &c->lost[j]);
        else
            for (int j = 0; j < columns; j++)
                c->sum[j] += factor * b[k].real[j];
    }
}

static void multiply_piece(const ReferenceJob *job, Position corner, int rows, int columns,
                           Piece *piece) {
    const Factors *factors = &job->factors;
    const Problem *problem = &factors->problem;
    const bool integer = format_is_integer(factors->format);
    memset(piece->c, 0, rows * sizeof piece->c[0]);
    for (int64_t first = 0; first < real_depth(problem); first += PIECE_DEPTH) {
        const int depth = (int)MIN(PIECE_DEPTH, real_depth(problem) - first);
        for (int k = 0; k < depth; k++)
            for (int j = 0; j < columns; j++) {
                const double value = factor_at(
                    factors, OPERAND_B, (Position){corner.item, first + k, corner.column + j});
                piece->b[k].real[j] = value;
                piece->b[k].wrapped[j] = integer ? wrap(value) : 0;
            }
        for (int i = 0; i < rows; i++) {
            double row_of_a[PIECE_DEPTH];
            for (int k = 0; k < depth; k++)
                row_of_a[k] = factor_at(factors, OPERAND_A,
                                        (Position){corner.item, corner.row + i, first + k});
            add_terms(factors->format, row_of_a, piece->b, depth, columns, &piece->c[i]);
        }
    }
    for (int i = 0; i < rows; i++) {
        const RowSums *row = &piece->c[i];
        Sums *sums =
            job->sums + sums_index(job, (Position){corner.item, corner.row + i, corner.column});
        for (int j = 0; j < columns; j++)
            sums[j] = (Sums){integer ? row->wrapped[j] : with_lost(row->sum[j], row->lost[j]),
                             row->magnitude[j]};
    }
}

static void multiply(const ReferenceJob *job, bool parallel) {
    const Band band = job->band;
    const int64_t n = real_width(&job->factors.problem), across = CEIL_DIV(n, PIECE_COLUMNS);
    // Shorter pieces where there would be too few for all threads.
    const int64_t height =
        MIN(PIECE_ROWS, CEIL_DIV(band.items * band.rows * across, omp_get_max_threads()));
    const int64_t down = CEIL_DIV(band.rows, height);
#pragma omp parallel if (parallel)
    {
        Piece *piece = allocate(sizeof *piece);
#pragma omp for schedule(guided)
        for (int64_t index = 0; index < band.items * down * across; index++) {
            const Position cell = matrix_position(dense_matrix(down, across, false), index);
            const int64_t row = cell.row * height, column = cell.column * PIECE_COLUMNS;
            multiply_piece(
                job, (Position){band.first_item + cell.item, band.first_row + row, column},
                (int)MIN(height, band.rows - row), (int)MIN(PIECE_COLUMNS, n - column), piece);
        }
        free(piece);
    }
}

void cpu_reference(const ReferenceJob *job) {
    const int64_t elements = band_elements(&job->factors.problem, job->band);
    const bool parallel = (double)elements * (double)job->factors.problem.k > PARALLEL_THRESHOLD;
    if (job->factors.problem.op == OP_GEMM) {
        multiply(job, parallel);
        return;
    }
#pragma omp parallel for if (parallel)
    for (int64_t index = 0; index < elements; index++)
        job->sums[index] = addition_sums(job, index);
}
