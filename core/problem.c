#include "core/problem.h"

Type problem_type(const Problem *problem, Operand operand) {
    return operand == OPERAND_C ? problem->out : problem->type;
}

size_t problem_bytes(const Problem *problem, Operand operand) {
    return (size_t)problem_elements(problem, operand) * type_bytes(problem_type(problem, operand));
}

static double operand_footprint(const Problem *problem, Operand operand) {
    const Matrix matrix = problem_matrix(problem, operand);
    return (double)matrix.rows * (double)matrix.columns * (double)problem->batch *
           type_bytes(problem_type(problem, operand));
}

double problem_footprint(const Problem *problem) {
    return operand_footprint(problem, OPERAND_A) + operand_footprint(problem, OPERAND_B) +
           operand_footprint(problem, OPERAND_C);
}

double problem_traffic(const Problem *problem) {
    return problem_footprint(problem) +
           (problem->beta != 0 ? operand_footprint(problem, OPERAND_C) : 0);
}

double problem_flops(const Problem *problem) {
    const double elements = (double)problem->m * (double)problem->n * (double)problem->batch;
    return problem->op == OP_ADD ? elements : 2 * elements * (double)problem->k;
}

bool problem_equal(const Problem *left, const Problem *right) {
    return left->op == right->op && left->type == right->type && left->out == right->out &&
           left->a_transposed == right->a_transposed && left->b_transposed == right->b_transposed &&
           left->m == right->m && left->n == right->n && left->k == right->k &&
           left->batch == right->batch && left->alpha == right->alpha && left->beta == right->beta;
}

const char *problem_layout(const Problem *problem) {
    static const char *const layouts[2][2] = {{"nn", "nt"}, {"tn", "tt"}};
    return layouts[problem->a_transposed][problem->b_transposed];
}
