// Gets a result for every job, whatever becomes of the worker.
#pragma once

#include "tool/cli/job.h"

// Describes a GPU or the CPU, asking a worker the first time. NULL, with the reason, if it is
// absent.
const Device *supervisor_device(int index, Reason *why);

// Runs one part of jobs[0]. The others, `count` in all, are those to come: their kernels are
// compiled ahead.
Result supervisor_run(const Job *jobs, int count, int part);
