// Takes the place of cuBLAS in the sanitized build, whose tests never time a baseline. Loading
// cuBLAS, and searching its memory for leaks, would be most of the time of a short test.
#include "tool/machine/gpu/cublas.h"

#include <stdlib.h>

size_t cublasLtGetVersion(void) {
    return 0;
}

int gpu_cublas_runners(const Problem *problem, Runner *runners[CANDIDATE_LIMIT], Reason *why) {
    (void)problem, (void)runners, (void)why;
    abort();
}
