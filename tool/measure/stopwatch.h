// A runner made ready for timing: a burst of calls long enough to drown the timer's own cost.
#pragma once

#include "tool/measure/workbench.h"

typedef struct {
    const Workbench *bench;
    Burst *burst;
    int calls;
    bool replays;
} Stopwatch;

// With `replay`, the burst is NULL if the runner cannot be recorded as a graph.
Stopwatch stopwatch_create(const Workbench *bench, Runner *runner, int calls, bool replay);
// How many calls of `call_seconds` each make a burst of about `burst_seconds`.
int stopwatch_calls(double call_seconds, double burst_seconds);
// Makes a burst of about `burst_seconds`, correcting the rough `call_seconds` by trial bursts.
// False, with the reason, if the runner faulted.
bool stopwatch_fit(const Workbench *bench, Runner *runner, double call_seconds,
                   double burst_seconds, bool replay, Stopwatch *stopwatch, Reason *why);
// Runs the burst under the watchdog. False, with the reason, if the runner faulted.
bool stopwatch_read(const Stopwatch *stopwatch, double *call_seconds, Reason *why);
void stopwatch_destroy(Stopwatch *stopwatch);
