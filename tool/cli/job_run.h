// From a job to its row.
#pragma once

#include "tool/cli/job.h"

// Runs one part of jobs[0], of `parts` that it is known to have. The jobs, `count` in all, are
// those whose kernels are compiled ahead.
Row job_run(const Job *jobs, int count, int part, int parts);
