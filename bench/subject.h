// The kernel under test, made ready to run on a workbench.
#pragma once

#include "bench/workbench.h"
#include "core/result.h"
#include "user/launches.h"

typedef struct {
    Runner *runner;
    bool is_baseline; // the workbench owns the runner
    // As in Plan.
    int products;
    Type product_type;
    bool uses_shared; // or may

    // For a user's file. Its runners point into this struct, which therefore stays where it is.
    Launches *launches; // NULL for a built-in kernel
    Launch launch;      // the one that the runners use
    Runner *staggered;  // as in Build; may be NULL
    bool is_launcher;
    bool declined; // gemmbench_launch() does not support the problem
    char kernel_name[256];
} Subject;

// Records the tile and the kernel chosen in the result. False, with the reason, if it cannot run.
bool subject_open(Workbench *bench, Subject *subject, Result *result, Reason *why);
// Records a fallback that the last call took.
void subject_note_fallback(Subject *subject, Result *result);
// Neither does anything for a built-in kernel.
void subject_use_launch(Subject *subject, int index);
void subject_note_launch(const Subject *subject, Result *result);
void subject_close(Subject *subject);

// Starts compiling what subject_open() will need.
void subject_prepare(const Case *request, const Device *device);
