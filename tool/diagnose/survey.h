// Learns by experiment what a kernel or a function computes and how it is to be launched, whether
// or not it is right.
#pragma once

#include "tool/measure/workbench.h"
#include "tool/user/subject.h"

#define TILING_LIMIT 6
// As much as any GPU gives unasked.
#define AMPLE_SHARED_BYTES ((size_t)48 << 10)

typedef struct {
    Tiling tiling; // for a C that is stored as the case's is
    bool is_sure;  // no other can be the one that was meant
} SurveyedTiling;

typedef struct {
    Op op;
    bool reads_c; // though beta is 0
    // Of one that takes no sizes, where the case states none; otherwise 0. K is the number of terms
    // that it sums.
    int64_t m, n, k;
    bool is_sized_by_grid; // it takes no sizes, but is square and has a thread for each element
    int tile_side;         // that its shared memory points to, or 0
    unsigned shared_bytes;
    int count;
    SurveyedTiling tilings[TILING_LIMIT]; // the likeliest first
} Survey;

// Whether the case leaves the problem's sizes to the subject.
bool size_is_open(const Case *asked);

Survey survey_subject(const Workbench *bench, Subject *subject);
