// One call's matrices on the host: what the kernel was given, and what it left in C.
#pragma once

#include "tool/check/compare.h"

typedef struct {
    Inputs inputs;           // for its problem, scales and formats
    void *at[OPERAND_COUNT]; // C as it was before the call
    void *result;
} Run;

// All zeros.
Run run_create(const Inputs *inputs);
void run_free(Run *run);

void run_fill_constant(const Run *run, Operand operand, double value);
// Random whole numbers so few and small that no precision, however low, can get their sums wrong.
// C is filled only if beta is nonzero.
void run_fill_gentle(const Run *run);

// 0 outside the array, like the margins around it.
double run_input(const Run *run, Operand operand, int64_t index);
double run_got(const Run *run, int64_t index);

// sum + a b, wrapped if they are integers.
double run_add_product(const Run *run, double sum, double a, double b);
// The factor of A, or of B, in term k of element `at`.
double run_factor(const Run *run, Operand operand, Position at, int64_t k);
// The right sum for element `index` of C.
double run_sum(const Run *run, int64_t index);
// What the element should hold if that were its sum.
double run_predict(const Run *run, int64_t index, double sum);

#define SUSPECT_LIMIT 64

// Elements of C that came out wrong.
typedef struct {
    int count;
    int64_t indices[SUSPECT_LIMIT];
} Suspects;

// Those that are not exactly right in this run either.
Suspects run_mismatches(const Run *run, const Suspects *suspects);
// Whether they are too many for a hypothesis to fit them all by chance.
bool suspects_suffice(const Suspects *suspects, const Problem *problem);
