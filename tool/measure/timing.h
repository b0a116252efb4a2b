// Times a kernel beside cuBLAS, then checks the very path that was timed.
#pragma once

#include "tool/measure/trial.h"

typedef struct {
    double seconds, noise_pct;         // for a call
    double baseline_seconds, speed_up; // NaN with no baseline
    bool replayed;
    Sensors sensors;
} Timing;

// `call_seconds` is a rough time for one call. The trial is the final pass, or the fault that
// ended the timing; `timing` counts only if it passed.
Trial timing_run(Workbench *bench, Runner *runner, Runner *baseline, double call_seconds,
                 Timing *timing);
