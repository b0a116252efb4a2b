// The kernel under test, made ready to run on a workbench.
#pragma once

#include "tool/base/result.h"
#include "tool/measure/workbench.h"
#include "tool/user/launches.h"

typedef struct {
    Runner *runner;
    bool uses_shared; // or may

    // For a user's file. Its runners point into this struct, which therefore stays where it is.
    Launches *launches; // NULL for a built-in kernel
    Launch launch;      // the one that the runners use
    Runner *staggered;  // as in Build; may be NULL
    bool is_launcher;
    bool declined; // gemmbench_launch() does not support the problem
    char kernel_name[256];
} Subject;

// Neither does anything for a built-in kernel.
void subject_use_launch(Subject *subject, int index);
void subject_note_launch(const Subject *subject, Result *result);
void subject_close(Subject *subject);
