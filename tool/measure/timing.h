// Times a kernel beside cuBLAS, then checks the very path that was timed.
#pragma once

#include "tool/measure/baseline.h"
#include "tool/measure/trial.h"

typedef struct {
    Reading kernel;
    double baseline_seconds, speed_up; // NaN with no baseline
    Reason baseline_remark;            // why there is none, or what is amiss with it; else empty
    bool replayed;
    Disturbance disturbance;
} Timing;

// `call_seconds` is a rough time for one call. The trial is the final pass, or the fault that
// ended the timing; `timing` counts only if it passed. A disturbed timing is made again.
Trial timing_run(Workbench *bench, Runner *runner, double call_seconds, Timing *timing);
