// Runs a user's __global__ function. No CUDA type crosses this header.
#pragma once

#include "tool/user/subject.h"

// Each call launches the subject's kernel as its launch and its problem then say. Fills in what the
// subject says of shared memory, and its cut_short().
Runner *gpu_kernel_runner(Blob cubin, Subject *subject, Reason *why);
