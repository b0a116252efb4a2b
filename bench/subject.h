// The kernel under test, made ready to run on a workbench.
#pragma once

#include "bench/workbench.h"
#include "core/result.h"

typedef struct {
    Runner *runner;
    bool is_baseline; // the workbench owns the runner
    // As in Plan.
    int products;
    Type product_type;
} Subject;

// Records the tile and the kernel chosen in the result. False, with the reason, if it cannot run.
bool subject_open(Workbench *bench, Subject *subject, Result *result, Reason *why);
// Records a fallback that the last call took.
void subject_note_fallback(Subject *subject, Result *result);
void subject_close(Subject *subject);

// Starts compiling what subject_open() will need.
void subject_prepare(const Case *request, const Device *device);
