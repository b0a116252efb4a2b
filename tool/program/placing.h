// The ways in which one operand of a proposed problem may lie in its array.
#pragma once

#include "tool/program/clues.h"

#define PLACING_LIMIT 24

// What an operand's placing adds to the plausibility. A side that the kernel is told adds 1, and a
// number that nothing explains takes 1 away.
#define EXACT 3.0
#define MEANT 2.0     // exact, but for an allocation that is too small
#define CONTRIVED 1.0 // exact, with a leading dimension that nothing declares
#define ROOMY 0.0
#define TOO_LARGE (-1.0)

typedef struct {
    int64_t ld, stride;
    double score;
    bool fits;
} Placing;

typedef struct {
    Placing list[PLACING_LIMIT];
    int count;
    double best;
} Placings;

typedef struct {
    const Pipeline *pipeline;
    NumberClues numbers;
    ArrayClues arrays[OPERAND_COUNT];
    bool sweep, may_rectify;
    bool may_count_from_one;
    bool has_heads;  // so that the items of a batch may share each line
    int pieces;      // the launches of the main kernel
    Reading reading; // as far as it is settled
    List *readings;
} Proposer;

Placings placings_for(const Proposer *proposer, Operand operand, bool transposed);
