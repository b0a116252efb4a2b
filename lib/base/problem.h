// What is to be computed: C = alpha A B + beta C, or C = A + B.
#pragma once

#include "lib/base/epilogue.h"
#include "lib/base/scaling.h"
#include "lib/base/type.h"

// The largest M, N, K, batch or leading dimension. The margin lets kernels round a side up to a
// tile in an int.
#define SIDE_LIMIT 2000000000

typedef enum { OP_GEMM, OP_ADD } Op;
typedef enum { OPERAND_A, OPERAND_B, OPERAND_C, OPERAND_COUNT } Operand;

#define GROUP_LIMIT 1024

// Where an operand's elements lie, counted in elements. All zero is dense and aligned.
typedef struct {
    int64_t ld;     // the leading dimension; 0: the length of a line
    int64_t stride; // from one item of the batch to the next; 0: just after its last line
    bool shared;    // one matrix serves the whole batch
    int offset;     // of the first element from an address that is a multiple of 256 bytes
} Storage;

typedef struct {
    Op op;
    Type type, out;
    bool a_transposed, b_transposed;
    bool column_major;      // all three are stored by columns, and a transposed one by rows
    int64_t m, n, k, batch; // k is 1 for OP_ADD
    double alpha, beta;
    Epilogue epilogue; // only for a product of floating-point types
    Storage storage[OPERAND_COUNT];

    // For complex types only.
    bool a_conjugated, b_conjugated;
    double alpha_imag, beta_imag;
    // If not 0, the rows of A and C fall into this many groups, and B is a batch with an item for
    // each. An array of int32 on the device gives the row after each group's last; it never falls,
    // and ends with M.
    int groups;
    Scaling scaling;
    bool narrow_sums; // f16 products may be summed in f16
} Problem;

// An operand as the mathematics sees it, and where its elements are stored. It is stored in lines,
// which are its rows, or its columns if it is `transposed`.
typedef struct {
    int64_t rows, columns;
    bool transposed;
    int64_t ld, stride; // from line to line, and from item to item
} Matrix;

typedef struct {
    int64_t item, row, column; // item: which matrix of the batch
} Position;

PORTABLE int64_t matrix_lines(Matrix matrix) {
    return matrix.transposed ? matrix.columns : matrix.rows;
}

PORTABLE int64_t matrix_line_length(Matrix matrix) {
    return matrix.transposed ? matrix.rows : matrix.columns;
}

PORTABLE Matrix dense_matrix(int64_t rows, int64_t columns, bool transposed) {
    const Matrix matrix = {rows, columns, transposed, transposed ? rows : columns, rows * columns};
    return matrix;
}

// The matrices that an operand holds.
PORTABLE int64_t problem_items(const Problem *problem, Operand operand) {
    return operand == OPERAND_B && problem->groups ? problem->groups : problem->batch;
}

PORTABLE bool problem_reads_c(const Problem *problem) {
    return problem->beta != 0 || problem->beta_imag != 0;
}

PORTABLE Matrix problem_matrix(const Problem *problem, Operand operand) {
    const bool multiplies = problem->op == OP_GEMM;
    const bool transposed = operand == OPERAND_A   ? problem->a_transposed
                            : operand == OPERAND_B ? problem->b_transposed
                                                   : false;
    const Storage storage = problem->storage[operand];
    Matrix matrix = dense_matrix(operand == OPERAND_B && multiplies ? problem->k : problem->m,
                                 operand == OPERAND_A && multiplies ? problem->k : problem->n,
                                 transposed != problem->column_major);
    if (storage.ld)
        matrix.ld = storage.ld;
    matrix.stride = storage.shared   ? 0
                    : storage.stride ? storage.stride
                                     : matrix.ld * matrix_lines(matrix);
    return matrix;
}

// Where an element is stored, from the operand's first.
PORTABLE int64_t matrix_index(Matrix matrix, int64_t item, int64_t row, int64_t column) {
    return item * matrix.stride +
           (matrix.transposed ? column * matrix.ld + row : row * matrix.ld + column);
}

// The scales of A or B, as a matrix with an element for each row, column or block, and an item for
// each of the operand's. Block scales lie as cuBLASLt wants them: by columns of whole 16 bytes.
PORTABLE Matrix problem_scales(const Problem *problem, Operand operand) {
    const bool is_a = operand == OPERAND_A;
    if (problem->scaling != SCALING_BLOCK)
        return is_a ? dense_matrix(problem->m, 1, true) : dense_matrix(1, problem->n, false);
    const int64_t depth = CEIL_DIV(problem->k, SCALE_BLOCK);
    Matrix scales = is_a ? dense_matrix(problem->m, depth, true)
                         : dense_matrix(depth, CEIL_DIV(problem->n, SCALE_BLOCK), true);
    scales.ld = ROUND_UP(scales.rows, 4);
    scales.stride = scales.ld * scales.columns;
    return scales;
}

// Where the scale of an element of A or B is stored.
PORTABLE int64_t problem_scale_index(const Problem *problem, Operand operand, Position element) {
    const bool is_a = operand == OPERAND_A, blocks = problem->scaling == SCALING_BLOCK;
    const int64_t step = blocks ? (is_a ? element.column : element.row) / SCALE_BLOCK : 0;
    return matrix_index(problem_scales(problem, operand), element.item, is_a ? element.row : step,
                        is_a ? step : element.column / (blocks ? SCALE_BLOCK : 1));
}

// Element `number`, counting item by item and line by line. That is its index only where the
// operand is dense.
PORTABLE Position matrix_position(Matrix matrix, int64_t number) {
    const int64_t length = matrix_line_length(matrix), lines = matrix_lines(matrix);
    const int64_t line = number / length, item = line / lines;
    const int64_t outer = line - item * lines, inner = number - line * length;
    const Position position = {item, matrix.transposed ? inner : outer,
                               matrix.transposed ? outer : inner};
    return position;
}

// The next two are over the whole batch, and are meaningful once problem_footprint() has shown
// that the problem fits in memory. A shared matrix has its elements once for each item.
PORTABLE int64_t problem_elements(const Problem *problem, Operand operand) {
    const Matrix matrix = problem_matrix(problem, operand);
    return matrix.rows * matrix.columns * problem_items(problem, operand);
}

// From the first element to the last, with all that lies between them.
PORTABLE int64_t problem_span(const Problem *problem, Operand operand) {
    const Matrix matrix = problem_matrix(problem, operand);
    return matrix_index(matrix, problem_items(problem, operand) - 1, matrix.rows - 1,
                        matrix.columns - 1) +
           1;
}

Type problem_type(const Problem *problem, Operand operand);
size_t problem_bytes(const Problem *problem, Operand operand);       // of its span
size_t problem_scale_bytes(const Problem *problem, Operand operand); // 0 if it has no scales
// Whether the operand's elements follow each other with nothing between them.
bool problem_is_dense(const Problem *problem, Operand operand);
// The next three are doubles because they must not overflow at any size.
double problem_footprint(const Problem *problem); // the bytes that A, B and C span
double problem_traffic(const Problem *problem);   // the fewest bytes that must move
double problem_flops(const Problem *problem);
// That one product of elements takes.
int real_products(const Problem *problem);
bool problem_equal(const Problem *left, const Problem *right);
const char *problem_layout(const Problem *problem); // two of the letters n, t and c

// The same memory seen as a row-major problem, which is all that planners take. A column-major
// product is the transpose of B' A', so A and B change places, and the caller's pointers must too.
Problem problem_in_row_major(const Problem *problem);
