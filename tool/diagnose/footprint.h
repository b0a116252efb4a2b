// Probes that show which elements of C a launch writes. Each is made once in a case: the checkpoint
// keeps them in order.
#pragma once

#include "tool/diagnose/checkpoint.h"
#include "tool/diagnose/sandbox.h"

#define PROBE_A 1
#define PROBE_B 2
#define PROBE_OLD_C 64

typedef enum {
    PROBE_PLAIN,
    PROBE_STAINED,  // shared memory starts as NaN
    PROBE_FILLED_C, // C starts as NaN, or as PROBE_OLD_C among integers
    PROBE_VARIED_B, // B is random, so that each row of C is the same run of different values
} Probe;

typedef struct {
    Subject *subject;
    Workbench stand_in; // with no operands, so that the case's own workbench stays as it is
    Sandbox sandbox;
    Run run;
    int64_t pitch; // of the rows that the kernel writes: the problem's N unless that is changed
    int made;      // probes so far
} Prober;

// The prober must stay where it is.
void prober_open(Prober *prober, const Workbench *bench, Subject *subject);
void prober_set_problem(Prober *prober, const Problem *problem);
void prober_close(Prober *prober);

// How many terms make the value of its first element.
double footprint_terms(const Footprint *print);

// Empty if the call did not end well.
Footprint footprint_of(Prober *prober, const Launch *launch, Probe probe);
