#include "lib/base/problem.h"

Type problem_type(const Problem *problem, Operand operand) {
    return operand == OPERAND_C ? problem->out : problem->type;
}

size_t problem_bytes(const Problem *problem, Operand operand) {
    return (size_t)problem_span(problem, operand) * type_bytes(problem_type(problem, operand));
}

size_t problem_scale_bytes(const Problem *problem, Operand operand) {
    const int64_t count = problem_scales(problem, operand).stride * problem_items(problem, operand);
    return problem->scaling && operand != OPERAND_C ? (size_t)count * sizeof(float) : 0;
}

bool problem_is_dense(const Problem *problem, Operand operand) {
    const Matrix matrix = problem_matrix(problem, operand);
    return (matrix_lines(matrix) == 1 || matrix.ld == matrix_line_length(matrix)) &&
           (problem_items(problem, operand) == 1 || matrix.stride == matrix.rows * matrix.columns);
}

static double spanned_bytes(const Problem *problem, Operand operand) {
    const Matrix matrix = problem_matrix(problem, operand);
    const int64_t item = matrix_index(matrix, 0, matrix.rows - 1, matrix.columns - 1) + 1;
    return ((double)(problem_items(problem, operand) - 1) * (double)matrix.stride + (double)item) *
           type_bytes(problem_type(problem, operand));
}

double problem_footprint(const Problem *problem) {
    return spanned_bytes(problem, OPERAND_A) + spanned_bytes(problem, OPERAND_B) +
           spanned_bytes(problem, OPERAND_C);
}

// Items that overlap move only once. Each group is taken to have rows, as far as there are rows.
static double moved_bytes(const Problem *problem, Operand operand) {
    const Matrix matrix = problem_matrix(problem, operand);
    const int64_t items =
        MIN(problem_items(problem, operand), problem->groups ? problem->m : problem->batch);
    return fmin((double)matrix.rows * (double)matrix.columns * (double)items *
                    type_bytes(problem_type(problem, operand)),
                spanned_bytes(problem, operand));
}

double problem_traffic(const Problem *problem) {
    return moved_bytes(problem, OPERAND_A) + moved_bytes(problem, OPERAND_B) +
           moved_bytes(problem, OPERAND_C) * (problem_reads_c(problem) ? 2 : 1);
}

int real_products(const Problem *problem) {
    return type_is_complex(problem->type) ? 4 : 1;
}

double problem_flops(const Problem *problem) {
    const double elements = (double)problem->m * (double)problem->n * (double)problem->batch;
    return problem->op == OP_ADD ? elements
                                 : 2 * real_products(problem) * elements * (double)problem->k;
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
           left->beta == right->beta && left->epilogue == right->epilogue &&
           left->a_conjugated == right->a_conjugated && left->b_conjugated == right->b_conjugated &&
           left->alpha_imag == right->alpha_imag && left->beta_imag == right->beta_imag &&
           left->groups == right->groups && left->scaling == right->scaling &&
           left->narrow_sums == right->narrow_sums;
}

const char *problem_layout(const Problem *problem) {
    static const char *const layouts[3][3] = {
        {"nn", "nt", "nc"}, {"tn", "tt", "tc"}, {"cn", "ct", "cc"}};
    return layouts[problem->a_conjugated ? 2 : problem->a_transposed]
                  [problem->b_conjugated ? 2 : problem->b_transposed];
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
    exchanged.a_conjugated = problem->b_conjugated;
    exchanged.b_conjugated = problem->a_conjugated;
    exchanged.storage[OPERAND_A] = problem->storage[OPERAND_B];
    exchanged.storage[OPERAND_B] = problem->storage[OPERAND_A];
    return exchanged;
}
