// A reading of a pipeline: the problem that it may be meant to solve, and where that lies in its
// arrays.
#pragma once

#include "lib/base/problem.h"
#include "tool/program/pipeline.h"

// In elements of the array.
typedef struct {
    int array;
    int64_t start, ld, stride;
} Place;

typedef struct {
    Problem problem; // whose storage is not used
    Place places[OPERAND_COUNT];
    int addend; // the array that beta scales, where that is not C's; otherwise NONE
    int bias;   // the array of the problem's epilogue, or NONE

    double plausibility;  // by the program's sizes and numbers alone
    bool fits;            // within the allocations
    bool explains_arrays; // each is just as large as it needs, or was meant to be
    bool is_told;         // each side is among the kernel's numbers or constants
    int unexplained;      // of its numbers
    double agreement;     // the share of C that came out so in the probe
} Reading;

const Array *reading_array(const Pipeline *pipeline, const Reading *reading, Operand operand);
Matrix reading_matrix(const Reading *reading, Operand operand);
// Where the element lies in its array.
int64_t reading_index(const Reading *reading, Operand operand, Position at);
// Just past the operand's last element.
int64_t reading_end(const Reading *reading, Operand operand);

// Whether the number is a whole one of the main step that may be a size or a leading dimension.
bool number_is_size(const Pipeline *pipeline, const Number *number);
bool pipeline_names_leading_dimensions(const Pipeline *pipeline);

// For a row that has no reading: the product that the kernel's numbers and such arrays as it has
// suggest. False if they suggest none.
bool problem_from_numbers(const Pipeline *pipeline, Problem *problem);

// Adds every Reading with that operation that the sizes allow. In a `sweep`, the arrays are made
// for the largest of several problems.
void readings_propose(const Pipeline *pipeline, Op op, bool sweep, List *readings);
