// Samples stopwatches in one power state, and notices what disturbs them.
#pragma once

#include "tool/measure/stopwatch.h"

// A rested burst is over before the power regulator acts. A sustained one dwarfs the gap after it.
#define RESTED_BURST 2e-3
#define SUSTAINED_BURST 8e-3

typedef struct {
    bool shared; // other processes took turns on the GPU
    bool paused; // this process was stopped, or the machine suspended
} Disturbance;

typedef struct {
    double seconds, noise_pct; // of a call: the median sample, or the mean if sustained; the spread
    double ratio;    // the median of its samples over the first stopwatch's, round by round
    Sensors sensors; // with watts only in the sustained state
} Reading;

// A round is a burst of each stopwatch. The functions below take `rounds` of them, and more until
// `seconds` have passed. With --seconds 0 they neither rest nor look for a disturbance.
typedef struct {
    int rounds;
    double seconds;
    // Grows with what is noticed, over any number of samplings.
    Disturbance *disturbance;
} Quota;

// The stopwatches take turns, and the GPU rests after each burst, so that it stays below its power
// limit. False, with the reason, if a runner faulted.
bool sample_rested(const Stopwatch *stopwatches, int count, Quota quota, Reading *readings,
                   Reason *why);

// The stopwatch runs alone and with no rest, and counts only once the GPU has settled. At the power
// limit, the quota's seconds are rounded up to whole ones.
bool sample_sustained(const Stopwatch *stopwatch, Quota quota, Reading *reading, Reason *why);

// Whether the case is timed in the sustained state. A CPU is timed in one way only.
bool sampling_is_sustained(const Workbench *bench);
