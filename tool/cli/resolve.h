// Settles what depends on the device: the defaults, `-k all`, `--tile all`, `--tile best` and the
// configurations of --tune.
#pragma once

#include "tool/cli/job.h"

// The index behind DEVICE_DEFAULT, with a notice if that is the CPU. Any other comes back as it is.
int resolve_device(int asked);

// Replaces the jobs by ones that are ready to run. False if they would be too many.
bool jobs_resolve(List *jobs, Reason *why);

// Whether the job's device exists and can run its kernel. If not, the result says why.
bool job_can_run(const Job *job, Result *result);
