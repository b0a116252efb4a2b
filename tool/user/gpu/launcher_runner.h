// Runs a user's gemmbench_launch(). No CUDA type crosses this header.
#pragma once

#include "tool/base/case.h"
#include "tool/machine/machine.h"

// Calls a shared object's gemmbench_launch(), and sets `*declined` if that declines the problem.
Runner *gpu_launcher_runner(const char *path, const Case *request, size_t workspace_bytes,
                            bool *declined, Reason *why);

// Calls `inner` so that only work which keeps to the order of its stream comes out right. NULL if
// there is no memory for that.
Runner *gpu_fenced_runner(Runner *inner, const Problem *problem);
