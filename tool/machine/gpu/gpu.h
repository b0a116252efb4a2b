// The GPU as the rest of the program sees it: no CUDA type crosses this header.
#pragma once

#include "lib/plan/plan.h"
#include "tool/machine/machine.h"

// Opens the GPU on the first call; a process has one. NULL, with the reason, if there is none.
const Machine *gpu_machine(int index, Reason *why);

// Starts compiling the plan's kernels in the background.
void gpu_precompile(const Plan *plan);

// NULL, with the reason, if a kernel does not compile or does not fit.
Runner *gpu_plan_runner(const Plan *plan, const Problem *problem, Reason *why);

// cublasGemmEx, and two rounds of cuBLASLt's guesses.
#define CUBLAS_GUESSES 8
#define CUBLAS_CANDIDATE_LIMIT (1 + 2 * CUBLAS_GUESSES)

// cuBLAS's ways to compute the problem at full accuracy; some may yet refuse to launch.
// Sets the reason where it knows why there are none.
int gpu_cublas_runners(const Problem *problem, Runner *runners[CUBLAS_CANDIDATE_LIMIT],
                       Reason *why);
