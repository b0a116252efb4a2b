// A case in a few bytes, so that a long sweep costs little memory.
#pragma once

#include "tool/cli/resume.h"
#include "tool/cli/settings.h"

typedef struct {
    const Case *common;         // shared with its neighbours
    Problem problem;            // its sides are 0 until the device settles the default size
    const int32_t *group_sizes; // NULL unless they were listed
    KernelChoice kernel;
    TileChoice tile;
    bool tiled_on_gpu; // no kernel was named, and --tile gave a size

    // For a workload's product.
    uint64_t calls;       // otherwise 0
    const char *left_out; // what the real call did that is not timed, or NULL
    bool is_one_of_types; // --dtype has a list

    // Under --tune. jobs_resolve() makes a job of each configuration.
    Configuration configuration;
    int contest; // which the rivals of one kernel on one problem share; otherwise 0
    Round round;
    double hopeless_seconds, patience; // for a heat: as in Case, and its timeout; 0: none

    // Set by jobs_resolve().
    int device;
    uint64_t source_hash, id;
    bool has_rival; // the next job is another candidate for the same row of --tile best

    Finished *earlier; // the rows that --resume found for it
} Job;

Case job_case(const Job *job);
// False if its configuration gives no case that could run.
bool job_is_sound(const Job *job, Reason *why);
// The row of a job that has not run.
Row job_row(const Job *job);
// Tells cases apart by all that was asked of them, and by their kernels' sources.
uint64_t job_id(const Job *job);
