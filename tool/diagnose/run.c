#include "tool/diagnose/run.h"

#include "tool/base/watch.h"

#include <stdlib.h>

// Of each gentle sum. Signed ones then stay within bf16's 256, and unsigned ones within a byte.
#define GENTLE_TERMS 128
#define GENTLE_UNSIGNED_TERMS 32

Run run_create(const Inputs *inputs) {
    Run run = {.inputs = *inputs, .result = allocate(problem_bytes(&inputs->problem, OPERAND_C))};
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        run.at[operand] = allocate(problem_bytes(&inputs->problem, operand));
    return run;
}

void run_free(Run *run) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        free(run->at[operand]);
    free(run->result);
}

void run_fill_constant(const Run *run, Operand operand, double value) {
    const Format format = inputs_format(&run->inputs, operand);
    const size_t bytes = problem_bytes(&run->inputs.problem, operand);
    char *array = run->at[operand];
    element_store(format, array, 0, value);
    for (size_t filled = format.bytes; filled < bytes; filled *= 2)
        memcpy(array + filled, array, MIN(filled, bytes - filled));
}

static double gentle_value(const Inputs *inputs, Operand operand, int64_t index) {
    const uint64_t bits = scramble(scramble(operand) + (uint64_t)index);
    const bool is_signed = inputs->in.lowest < 0;
    const double sign = is_signed && bits >> 63 ? -1 : 1;
    if (inputs->problem.op == OP_ADD)
        return sign * (double)(1 + bits % (inputs->problem.type == TYPE_E4M3 ? 16 : 60));
    if (operand != OPERAND_A)
        return sign * (double)(1 + bits % 4);
    // Unsigned ones need zeros among them to tell one element from another.
    const int64_t k = inputs->problem.k;
    const int64_t terms = is_signed ? GENTLE_TERMS : MIN(GENTLE_UNSIGNED_TERMS, (k + 1) / 2);
    return (int64_t)(bits >> 8) % k < terms ? sign : 0;
}

void run_fill_gentle(const Run *run) {
    const Problem *problem = &run->inputs.problem;
    run_fill_constant(run, OPERAND_C, 0);
    for (Operand operand = 0; operand < (problem->beta == 0 ? OPERAND_C : OPERAND_COUNT);
         operand++) {
        const int64_t count = problem_elements(problem, operand);
#pragma omp parallel for if (count > 1 << 18)
        for (int64_t i = 0; i < count; i++)
            element_store(inputs_format(&run->inputs, operand), run->at[operand], i,
                          gentle_value(&run->inputs, operand, i));
    }
}

double run_input(const Run *run, Operand operand, int64_t index) {
    if (index < 0 || index >= problem_elements(&run->inputs.problem, operand))
        return 0;
    return element_load(inputs_format(&run->inputs, operand), run->at[operand], index);
}

double run_got(const Run *run, int64_t index) {
    return element_load(run->inputs.out, run->result, index);
}

double run_add_product(const Run *run, double sum, double a, double b) {
    if (!format_is_integer(run->inputs.in))
        return sum + a * b;
    return (int32_t)((uint32_t)(int64_t)sum + (uint32_t)(int64_t)a * (uint32_t)(int64_t)b);
}

double run_factor(const Run *run, Operand operand, Position at, int64_t k) {
    const Problem *problem = &run->inputs.problem;
    if (problem->op == OP_GEMM)
        *(operand == OPERAND_A ? &at.column : &at.row) = k;
    return run_input(run, operand,
                     matrix_index(problem_matrix(problem, operand), at.item, at.row, at.column));
}

double run_sum(const Run *run, int64_t index) {
    const Problem *problem = &run->inputs.problem;
    const Position at = matrix_position(problem_matrix(problem, OPERAND_C), index);
    if (problem->op == OP_ADD)
        return run_factor(run, OPERAND_A, at, 0) + run_factor(run, OPERAND_B, at, 0);
    double sum = 0;
    for (int64_t k = 0; k < problem->k; k++)
        sum = run_add_product(run, sum, run_factor(run, OPERAND_A, at, k),
                              run_factor(run, OPERAND_B, at, k));
    return sum;
}

double run_predict(const Run *run, int64_t index, double sum) {
    const Expected expected = expected_from(&run->inputs, (Tolerance){0}, (Sums){sum, 0},
                                            run_input(run, OPERAND_C, index));
    return format_round(run->inputs.out, expected.value);
}

Suspects run_mismatches(const Run *run, const Suspects *suspects) {
    Suspects wrong = {0};
    for (int i = 0; i < suspects->count; i++) {
        const int64_t index = suspects->indices[i];
        if (run_got(run, index) != run_predict(run, index, run_sum(run, index)))
            wrong.indices[wrong.count++] = index;
    }
    return wrong;
}

bool suspects_suffice(const Suspects *suspects, const Problem *problem) {
    return suspects->count >= MAX(2, MIN(8, problem_elements(problem, OPERAND_C) / 3));
}
