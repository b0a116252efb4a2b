// Experiments on a pipeline that assume nothing of its shapes: every input is filled from end to
// end with small whole numbers, so that one result can be held against any reading.
#pragma once

#include "tool/program/reading.h"
#include "tool/program/replayer.h"

// How a pipeline behaves.
typedef struct {
    bool ran;         // false: its launches are refused or crash, and the rest is by names alone
    int alpha, beta;  // among its numbers, or NONE
    bool adds;        // with its second input zero, the first comes through
    bool stays_small; // no result is more than one term
    bool is_odd;     // negating its first input negates the result, as no activation or bias allows
    int64_t written; // elements of the output
    double kept;     // how much of the output's old contents is in the result
    bool spreads_nan; // from the old contents, even if none of them is kept
} Behaviour;

typedef struct {
    Replayer replayer;
    Behaviour behaviour;
    double timeout;
    void *result; // the output, after a run that began with it cleared
} Probe;

Behaviour behaviour_by_names(const Pipeline *pipeline);

// Runs the experiments. A crash ends the worker.
Probe probe_open(const Pipeline *pipeline, const Machine *machine, Module *module, double timeout);
void probe_close(Probe *probe);

// Runs it again, as its replayer now stands, for a new result.
bool probe_repeat(Probe *probe);
// The share of some elements of the result that are what the reading says.
double probe_agreement(const Probe *probe, const Reading *reading);
// The number that the result is times what the reading says, or 0 if there is none.
double probe_scale(const Probe *probe, const Reading *reading);
// Their correlation, which stays high where some terms or elements are missing.
double probe_likeness(const Probe *probe, const Reading *reading);
// Whether a product of integers that agrees with the reading goes wrong on values that need all
// their bits. It leaves the inputs changed.
bool probe_loses_bits(Probe *probe, const Reading *reading);
// How many elements of the result are not zero.
int64_t probe_nonzero(const Probe *probe);
