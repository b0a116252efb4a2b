// The GPU as the rest of the program sees it: no CUDA type crosses this header.
#pragma once

#include "lib/plan/kernel.h"
#include "lib/runtime/summary.h"
#include "tool/base/case.h"
#include "tool/machine/machine.h"

// Has the GPU stand in for an earlier architecture, once it is opened.
void gpu_imitate(int arch);

// Has it plan by this profile, and not by the one in the user's cache, once it is opened.
void gpu_plan_by(const CostProfile *profile);

// Opens the GPU on the first call; a process has one. NULL, with the reason, if there is none.
const Machine *gpu_machine(int index, Reason *why);

// Loads cuBLAS unless it is loaded, and gives its version. It does not start CUDA.
const char *gpu_load_cublas(void);

// Starts compiling the case's kernels in the background.
void gpu_precompile(const Case *request, const Kernel *kernel);

// NULL, with the reason, if there is no plan, or its kernels do not compile or do not fit. The
// summary's kernel is "none" only if there is no plan.
Runner *gpu_plan_runner(const Case *request, const Kernel *kernel, size_t spare_bytes,
                        PlanSummary *summary, Reason *why);
