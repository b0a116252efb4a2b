// Runs a user's __global__ function. No CUDA type crosses this header.
#pragma once

#include "lib/base/cache.h"
#include "tool/machine/machine.h"
#include "tool/user/launches.h"

// Each call launches the kernel as `*how` then says. Gives the kernel's static shared memory.
Runner *gpu_kernel_runner(Blob cubin, const Signature *signature, const Problem *problem,
                          const Launch *how, size_t *static_shared, Reason *why);

// Makes the next call of a staggered kernel end after so many barriers. It must have one block.
void gpu_kernel_cut_short(Runner *runner, int barriers);
