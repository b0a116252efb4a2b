// What is to be computed: C = alpha A B + beta C, or C = A + B, on row-major matrices.
#pragma once

#include "core/type.h"

// The largest M, N, K or batch. The margin lets kernels round a side up to a tile in an int.
#define SIDE_LIMIT 2000000000

typedef enum { OP_GEMM, OP_ADD } Op;
typedef enum { OPERAND_A, OPERAND_B, OPERAND_C, OPERAND_COUNT } Operand;

typedef struct {
    Op op;
    Type type, out;
    bool a_transposed, b_transposed;
    int64_t m, n, k, batch; // k is 1 for OP_ADD
    double alpha, beta;
} Problem;

// An operand as the mathematics sees it, and where its elements are stored.
typedef struct {
    int64_t rows, columns;
    bool transposed;
} Matrix;

typedef struct {
    int64_t item, row, column; // item: which matrix of the batch
} Position;

PORTABLE Matrix problem_matrix(const Problem *problem, Operand operand) {
    Matrix matrix = {problem->m, problem->n, false};
    if (operand == OPERAND_A) {
        matrix.columns = problem->op == OP_GEMM ? problem->k : problem->n;
        matrix.transposed = problem->a_transposed;
    } else if (operand == OPERAND_B) {
        matrix.rows = problem->op == OP_GEMM ? problem->k : problem->m;
        matrix.transposed = problem->b_transposed;
    }
    return matrix;
}

// The leading dimension, in elements.
PORTABLE int64_t matrix_pitch(Matrix matrix) {
    return matrix.transposed ? matrix.rows : matrix.columns;
}

PORTABLE int64_t matrix_index(Matrix matrix, int64_t item, int64_t row, int64_t column) {
    return item * matrix.rows * matrix.columns +
           (matrix.transposed ? column * matrix.rows + row : row * matrix.columns + column);
}

PORTABLE Position matrix_position(Matrix matrix, int64_t index) {
    const int64_t pitch = matrix_pitch(matrix),
                  lines = matrix.transposed ? matrix.columns : matrix.rows;
    const int64_t line = index / pitch, item = line / lines;
    const int64_t outer = line - item * lines, inner = index - line * pitch;
    const Position position = {item, matrix.transposed ? inner : outer,
                               matrix.transposed ? outer : inner};
    return position;
}

// Over the whole batch. Meaningful once problem_footprint() has shown that the problem fits in
// memory.
PORTABLE int64_t problem_elements(const Problem *problem, Operand operand) {
    const Matrix matrix = problem_matrix(problem, operand);
    return matrix.rows * matrix.columns * problem->batch;
}

Type problem_type(const Problem *problem, Operand operand);
size_t problem_bytes(const Problem *problem, Operand operand);
// The next three are doubles because they must not overflow at any size.
double problem_footprint(const Problem *problem); // the bytes of A, B and C
double problem_traffic(const Problem *problem);   // the fewest bytes that must move
double problem_flops(const Problem *problem);
bool problem_equal(const Problem *left, const Problem *right);
const char *problem_layout(const Problem *problem); // "nn", "nt", "tn" or "tt"
