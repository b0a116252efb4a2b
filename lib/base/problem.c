#include "lib/base/problem.h"

Type problem_type(const Problem *problem, Operand operand) {
    return operand == OPERAND_C ? problem->out : problem->type;
}

size_t problem_bytes(const Problem *problem, Operand operand) {
    return (size_t)problem_span(problem, operand) * type_bytes(problem_type(problem, operand));
}

bool problem_is_dense(const Problem *problem, Operand operand) {
    const Matrix matrix = problem_matrix(problem, operand);
    return (matrix_lines(matrix) == 1 || matrix.ld == matrix_line_length(matrix)) &&
           (problem->batch == 1 || matrix.stride == matrix.rows * matrix.columns);
}

static double spanned_bytes(const Problem *problem, Operand operand) {
    const Matrix matrix = problem_matrix(problem, operand);
    const int64_t item = matrix_index(matrix, 0, matrix.rows - 1, matrix.columns - 1) + 1;
    return ((double)(problem->batch - 1) * (double)matrix.stride + (double)item) *
           type_bytes(problem_type(problem, operand));
}

double problem_footprint(const Problem *problem) {
    return spanned_bytes(problem, OPERAND_A) + spanned_bytes(problem, OPERAND_B) +
           spanned_bytes(problem, OPERAND_C);
}

// Items that overlap move only once.
static double moved_bytes(const Problem *problem, Operand operand) {
    const Matrix matrix = problem_matrix(problem, operand);
    return fmin((double)matrix.rows * (double)matrix.columns * (double)problem->batch *
                    type_bytes(problem_type(problem, operand)),
                spanned_bytes(problem, operand));
}

double problem_traffic(const Problem *problem) {
    return moved_bytes(problem, OPERAND_A) + moved_bytes(problem, OPERAND_B) +
           moved_bytes(problem, OPERAND_C) * (problem->beta != 0 ? 2 : 1);
}

double problem_flops(const Problem *problem) {
    const double elements = (double)problem->m * (double)problem->n * (double)problem->batch;
    return problem->op == OP_ADD ? elements : 2 * elements * (double)problem->k;
}

static bool storage_equal(Storage left, Storage right) {
    return left.ld == right.ld && left.stride == right.stride && left.shared == right.shared &&
           left.offset == right.offset;
}

bool problem_equal(const Problem *left, const Problem *right) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        if (!storage_equal(left->storage[operand], right->storage[operand]))
            return false;
    return left->column_major == right->column_major && left->op == right->op &&
           left->type == right->type && left->out == right->out &&
           left->a_transposed == right->a_transposed && left->b_transposed == right->b_transposed &&
           left->m == right->m && left->n == right->n && left->k == right->k &&
           left->batch == right->batch && left->alpha == right->alpha &&
           left->beta == right->beta && left->epilogue == right->epilogue;
}

const char *problem_layout(const Problem *problem) {
    static const char *const layouts[2][2] = {{"nn", "nt"}, {"tn", "tt"}};
    return layouts[problem->a_transposed][problem->b_transposed];
}

Problem problem_in_row_major(const Problem *problem) {
    Problem exchanged = *problem;
    if (!problem->column_major)
        return exchanged;
    exchanged.column_major = false;
    exchanged.m = problem->n;
    exchanged.n = problem->m;
    exchanged.a_transposed = problem->b_transposed;
    exchanged.b_transposed = problem->a_transposed;
    exchanged.storage[OPERAND_A] = problem->storage[OPERAND_B];
    exchanged.storage[OPERAND_B] = problem->storage[OPERAND_A];
    return exchanged;
}
