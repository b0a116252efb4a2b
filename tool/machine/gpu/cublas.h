// cuBLAS's candidates for a problem: cublasGemmEx, its 3M and grouped calls, cuBLASLt's best
// guesses, or geam.
#pragma once

#include "tool/machine/machine.h"

#define LT_GUESSES 8
// Two plain calls and two rounds of guesses, for a batch as it stands and for it as one product.
#define CANDIDATE_LIMIT (2 * (2 + 2 * LT_GUESSES))

// cuBLAS's ways to compute the problem at full accuracy; some may yet refuse to launch.
// Sets the reason where it knows why there are none.
int gpu_cublas_runners(const Problem *problem, Runner *runners[CANDIDATE_LIMIT], Reason *why);
