// The ways in which a subject might be called: what the user stated, with the rest inferred.
#pragma once

#include "tool/diagnose/checkpoint.h"
#include "tool/diagnose/survey.h"
#include "tool/user/orders.h"

typedef struct {
    Order order;
    Tiling tiling;
    Problem problem; // on which it is first tried
    int64_t unit;    // of the sides of the shapes that it may be given; 0 if it gets no others
    int64_t row_lengths[OPERAND_COUNT]; // that its parameters' types fix
    int64_t side_limit;                 // 0 stands for none
    bool is_sure; // its launch is the user's own, or must be the one that was meant
} Candidate;

// In three parts, each with the likeliest first.
typedef struct {
    int faithful; // the first so many keep to what the user stated and what the names say
    int stated;   // up to here they keep to what the user stated
    int count;    // the rest change that, and serve as advice
    Candidate list[CANDIDATE_LIMIT];
} Candidates;

// False, with the reason, if the subject cannot be called as asked.
bool list_candidates(const Subject *subject, const Device *device, const Survey *survey,
                     Candidates *candidates, Reason *why);

// The candidate's problem with these for M, N and K, as far as its arguments tell them apart.
Problem candidate_at(const Candidate *candidate, const int64_t sides[3]);
// Heeds the arrays of a fixed size among its parameters.
void candidate_note_arrays(Candidate *candidate, const Arguments *arguments,
                           const Signature *signature);
// The longest side that they allow.
int64_t candidate_side_limit(const Candidate *candidate);
// The first shape that a candidate is tried on: no two sides are equal, and the unit divides all.
Problem candidate_at_home(const Candidate *candidate, int64_t unit);
