// What is checked and timed, made ready to run on a workbench.
#pragma once

#include "lib/base/cache.h"
#include "tool/base/result.h"
#include "tool/machine/machine.h"
#include "tool/user/launches.h"

typedef enum {
    SUBJECT_BUILTIN,
    SUBJECT_KERNEL,   // a __global__ function alone: its arguments and its launch are inferred
    SUBJECT_FUNCTION, // a host or CPU function: its arguments are inferred
    SUBJECT_LAUNCHER, // gemmbench_launch()
    SUBJECT_PROGRAM,  // launches that the user's main() made
    SUBJECT_PYTHON,   // a Python function
} SubjectKind;

// Its runners may point into it, so it stays where it is. What does not apply is 0.
typedef struct {
    SubjectKind kind;
    Runner *runner;
    Runner *staggered; // as in Build; may be NULL
    bool uses_shared;  // or may
    char kernel_name[256];

    // The search for a launch and a shape changes these two, and the runners read them on every
    // call. They change only for a kernel or a function.
    Problem problem;
    Launch launch;

    // Of a kernel or a function.
    Signature signature;
    size_t static_shared;
    bool has_tile_depth; // the user stated the tile's K, or the file takes it as a macro

    // Of a launcher: it does not support the problem.
    bool declined;

    // Of a function that copies for itself: what was amiss with the copies of its last checked
    // call.
    char transfer[256];
    // While this is set, a function's own launches get one more block along each side.
    bool spare_blocks;

    // Of a Python function, where the size is open: it is given only square matrices; it is timed
    // at the problem's own size, and not at a cube.
    bool is_square, keeps_size;

    // Of a program.
    bool takes_alpha, takes_beta; // as parameters of those names, which can be given other values
    char launch_place[128];       // such as "mine.cu:45"
    char remark[512];             // a sentence to end the report of a fault with
    Blob attachment;              // from malloc(): what a replay needs to open it again

    // Makes the next call of the staggered runner run one block, which ends after so many barriers.
    // May be NULL.
    void (*cut_short)(Runner *staggered, int barriers);
} Subject;

// Whether it is a kernel or a function, whose arguments may be ours to work out.
bool subject_is_inferred(const Subject *subject);

// Records the launch in the result, unless the subject is built in.
void subject_note_launch(const Subject *subject, Result *result);
void subject_close(Subject *subject);
