#include "tool/diagnose/run.h"

#include "tool/base/watch.h"

#include <stdlib.h>

// Of each gentle sum. Signed ones then stay within bf16's 256, and unsigned ones within a byte.
#define GENTLE_TERMS 128
#define GENTLE_UNSIGNED_TERMS 32
#define FEWEST_SUSPECTS 8
#define SUSPECT_TERMS (1 << 20)
#define ROUNDING_SHARE 0x1p-10

size_t run_bytes(const Run *run, Operand operand) {
    const Problem *problem = &run->inputs.problem;
    return operand == OPERAND_C ? (size_t)problem_elements(problem, operand) * run->inputs.out.bytes
                                : problem_bytes(problem, operand);
}

Run run_create(const Inputs *inputs) {
    Run run = {.inputs = *inputs};
    run.result = allocate(run_bytes(&run, OPERAND_C));
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        run.at[operand] = allocate(run_bytes(&run, operand));
    return run;
}

static bool lies_as_stored(const Problem *problem, Operand operand) {
    return problem_is_dense(problem, operand) && !(operand == OPERAND_C && problem->column_major);
}

void run_upload(const Run *run, Operand operand, const Machine *machine, void *to,
                uint64_t padding) {
    const Problem *problem = &run->inputs.problem;
    const size_t bytes = problem_bytes(problem, operand);
    if (lies_as_stored(problem, operand)) {
        machine->copy(to, run->at[operand], bytes);
        return;
    }
    const int size = inputs_format(&run->inputs, operand).bytes;
    const char *held = run->at[operand];
    char *stored = allocate(bytes);
#pragma omp parallel for if (bytes > 1 << 20)
    for (int64_t i = 0; i < (int64_t)bytes / size; i++) {
        Position at;
        if (!locate_element(problem, operand, i, &at))
            memcpy(stored + i * size, &padding, size);
        else
            memcpy(stored + i * size,
                   held + (operand == OPERAND_C ? c_number(problem, at) : i) * size, size);
    }
    machine->copy(to, stored, bytes);
    free(stored);
}

void run_download_c(const Run *run, const Machine *machine, const void *from, void *to) {
    const Problem *problem = &run->inputs.problem;
    const size_t bytes = problem_bytes(problem, OPERAND_C);
    if (lies_as_stored(problem, OPERAND_C)) {
        machine->copy(to, from, bytes);
        return;
    }
    const Matrix matrix = problem_matrix(problem, OPERAND_C);
    const int size = run->inputs.out.bytes;
    char *stored = allocate(bytes);
    machine->copy(stored, from, bytes);
#pragma omp parallel for if (bytes > 1 << 20)
    for (int64_t i = 0; i < problem_elements(problem, OPERAND_C); i++) {
        const Position at = c_position(problem, i);
        memcpy((char *)to + i * size,
               stored + matrix_index(matrix, at.item, at.row, at.column) * size, size);
    }
    free(stored);
}

void run_free(Run *run) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        free(run->at[operand]);
    free(run->result);
}

void run_fill_constant(const Run *run, Operand operand, double value) {
    const Format format = inputs_format(&run->inputs, operand);
    const size_t bytes = run_bytes(run, operand);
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
        const int64_t count =
            (int64_t)run_bytes(run, operand) / inputs_format(&run->inputs, operand).bytes;
#pragma omp parallel for if (count > 1 << 18)
        for (int64_t i = 0; i < count; i++)
            element_store(inputs_format(&run->inputs, operand), run->at[operand], i,
                          gentle_value(&run->inputs, operand, i));
    }
}

double run_input(const Run *run, Operand operand, int64_t index) {
    const Problem *problem = &run->inputs.problem;
    const Storage storage = problem->storage[operand];
    Position at;
    if (operand != OPERAND_C &&
        (index < 0 || index >= problem_span(problem, operand) ||
         ((storage.ld || storage.stride) && !locate_element(problem, operand, index, &at))))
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
    const Position at = c_position(problem, index);
    if (problem->op == OP_ADD)
        return run_factor(run, OPERAND_A, at, 0) + run_factor(run, OPERAND_B, at, 0);
    double sum = 0;
    for (int64_t k = 0; k < problem->k; k++)
        sum = run_add_product(run, sum, run_factor(run, OPERAND_A, at, k),
                              run_factor(run, OPERAND_B, at, k));
    return sum;
}

Addends run_addends(const Run *run, int64_t index) {
    return (Addends){run_input(run, OPERAND_C, index),
                     bias_at(&run->inputs, c_position(&run->inputs.problem, index))};
}

double run_predict(const Run *run, int64_t index, double sum) {
    const Expected expected =
        expected_element(&run->inputs, (Tolerance){0}, (Sums){sum, 0}, run_addends(run, index));
    return format_round(run->inputs.out, expected.value);
}

bool values_agree(double got, double due) {
    return fabs(got - due) <= fmin(ROUNDING_SHARE * fmax(fabs(due), GENTLE_TERMS), 0.25);
}

bool run_holds(const Run *run, int64_t index, double sum) {
    return values_agree(run_got(run, index), run_predict(run, index, sum));
}

int suspect_limit(const Problem *problem) {
    return (int)MAX(FEWEST_SUSPECTS, MIN(SUSPECT_LIMIT, SUSPECT_TERMS / problem->k));
}

Suspects run_mismatches(const Run *run, const Suspects *suspects) {
    Suspects wrong = {0};
    for (int i = 0; i < suspects->count; i++) {
        const int64_t index = suspects->indices[i];
        if (!run_holds(run, index, run_sum(run, index)))
            wrong.indices[wrong.count++] = index;
    }
    return wrong;
}

bool suspects_suffice(const Suspects *suspects, const Problem *problem) {
    return suspects->count >=
           MAX(2, MIN(FEWEST_SUSPECTS, problem_elements(problem, OPERAND_C) / 3));
}
