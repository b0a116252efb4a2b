// What a pipeline is taken to compute. Plain data, which outlives a worker.
#pragma once

#include "tool/base/case.h"
#include "tool/program/probe.h"

typedef enum {
    FIT_NONE,    // it looks like no product or sum
    FIT_UNCLEAR, // it may be one, but we cannot say which: see the remark
    FIT_MEANT,   // the reading is what the program must mean, but the probe does not agree
    FIT_AGREES,
} Fit;

// Other sizes than the program's own.
typedef struct {
    Dim grid; // x is 0 where the sizes are its own
    double numbers[NUMBER_LIMIT];
} Resizing;

typedef struct {
    Fit fit;
    Reading reading;
    bool has_problem;                      // the reading's is complete, even if it is in doubt
    int64_t padding_rows, padding_columns; // of its C, which the host neither sets nor reads
    Behaviour behaviour;
    Resizing resizing;
    bool needs_round_sizes; // it is wrong with each side one less
    bool loses_bits;        // of integers that are wider than those of the checks
    char remark[400];
} Conclusion;

// With no probe, it goes by sizes and names alone. What the request states of the operation and the
// layout holds.
Conclusion conclude(const Pipeline *pipeline, const Probe *probe, const Case *request, bool sweep);

// --- resizing.c ---

// Where a kernel takes sizes apart that the program makes equal, tries unequal ones. If no order of
// them is right, the conclusion becomes that of such a shape.
void try_unequal_sides(Probe *probe, Conclusion *conclusion);
// Whether a kernel that is right at round sizes may be tried with each side one less.
bool has_round_sizes(const Pipeline *pipeline, const Reading *reading);
bool takes_odd_sizes(Probe *probe, const Reading *reading);
void replayer_resize(Replayer *replayer, const Resizing *resizing);
