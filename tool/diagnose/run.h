// One call's matrices on the host: what the kernel was given, and what it left in C. A and B
// lie as they are stored, and are reached by index. C is dense, and is reached by c_number().
#pragma once

#include "tool/machine/machine.h"

typedef struct {
    Inputs inputs;           // for its problem, scales and formats
    void *at[OPERAND_COUNT]; // C as it was before the call
    void *result;
} Run;

// All zeros.
Run run_create(const Inputs *inputs);
void run_free(Run *run);

size_t run_bytes(const Run *run, Operand operand);
// `padding` is the bits for the places between the operand's elements.
void run_upload(const Run *run, Operand operand, const Machine *machine, void *to,
                uint64_t padding);
void run_download_c(const Run *run, const Machine *machine, const void *from, void *to);

void run_fill_constant(const Run *run, Operand operand, double value);
// Random whole numbers so few and small that no precision, however low, can get their sums wrong.
// C is filled only if beta is nonzero.
void run_fill_gentle(const Run *run);

// 0 outside the array and in its padding, like the margins around it.
double run_input(const Run *run, Operand operand, int64_t index);
double run_got(const Run *run, int64_t index);

// sum + a b, wrapped if they are integers.
double run_add_product(const Run *run, double sum, double a, double b);
// The factor of A, or of B, in term k of element `at`.
double run_factor(const Run *run, Operand operand, Position at, int64_t k);
// The right sum for element `index` of C.
double run_sum(const Run *run, int64_t index);
Addends run_addends(const Run *run, int64_t index);
// What the element should hold if that were its sum.
double run_predict(const Run *run, int64_t index, double sum);

// Whether they differ by no more than a rounding could explain, where whole numbers are due.
bool values_agree(double got, double due);
// Whether the element holds what it should if that were its sum.
bool run_holds(const Run *run, int64_t index, double sum);

#define SUSPECT_LIMIT 64

// Elements of C that came out wrong.
typedef struct {
    int count;
    int64_t indices[SUSPECT_LIMIT];
} Suspects;

// As many as can have their sums redone on the host many times over.
int suspect_limit(const Problem *problem);

// Those that are not right in this run either.
Suspects run_mismatches(const Run *run, const Suspects *suspects);
// Whether they are too many for a hypothesis to fit them all by chance.
bool suspects_suffice(const Suspects *suspects, const Problem *problem);
