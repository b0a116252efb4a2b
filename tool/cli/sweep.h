// From settings to jobs, as far as that can go with no device: every usage error is found here.
#pragma once

#include "tool/cli/job.h"

typedef struct {
    List jobs;     // of Job
    List commons;  // of Case *, which the jobs point to
    Reason advice; // the first that any line earned
} Sweep;

// Adds a job for each combination of the settings' lists.
bool sweep_add(Sweep *sweep, const Settings *settings, Reason *why);
bool sweep_has_user_kernel(const Sweep *sweep);
// Refuses the options for a user's file where they would all be ignored.
bool sweep_check_launch(const Sweep *sweep, Reason *why);
// Keeps the jobs of every `count`th problem, starting with problem `index`.
void sweep_keep_shard(Sweep *sweep, uint64_t index, uint64_t count);
// False if `extra` more jobs would pass the limit.
bool sweep_has_room(const List *jobs, double extra, Reason *why);
void sweep_free(Sweep *sweep);

bool problem_has_size(const Problem *problem);
// Sets the sides that are 0. False if the leading dimensions or strides do not fit them.
bool problem_set_default_size(Problem *problem, bool on_cpu, Reason *why);
