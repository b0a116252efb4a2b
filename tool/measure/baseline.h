// cuBLAS at its best: the fastest of its candidates that passes the same checks as any kernel.
#pragma once

#include "tool/measure/sampling.h"
#include "tool/measure/trial.h"

typedef struct {
    Runner runner;       // calls the chosen candidate; the workbench owns it
    double call_seconds; // roughly
    Reason remark;       // empty, unless a faster candidate was wrong
} Baseline;

// Whether the case is timed beside one.
bool baseline_is_wanted(const Workbench *bench);
// Starts cuBLAS and loads its candidates, unless that has been done. It times nothing.
void baseline_seek(Workbench *bench);

// Chooses in the case's power state, unless that has been done undisturbed. NULL, with
// bench->no_baseline, if there is none.
Baseline *baseline_choose(Workbench *bench, Disturbance *disturbance);
// The same, as a kernel to be measured.
Runner *baseline_for(Workbench *bench);

// Gives the workbench these candidates, at most CANDIDATE_LIMIT, in place of cuBLAS's.
void baseline_adopt(Workbench *bench, Runner *const *runners, int count);

// False, with the reason, if the trial found cuBLAS wrong. A fault is the machine's failure.
bool baseline_passed(const Trial *trial, Reason *why);
