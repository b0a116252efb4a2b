// Stands in for all of gpu/ in a build without the CUDA Toolkit. With no machine to be had,
// nothing reaches the other calls.
#include "gpu/gpu.h"

#include <stdlib.h>

const Machine *gpu_machine(int index, Reason *why) {
    (void)index;
    refuse(why, "gemmbench was built without the CUDA Toolkit");
    return NULL;
}

void gpu_precompile(const Plan *plan) {
    (void)plan;
    abort();
}

Runner *gpu_plan_runner(const Plan *plan, Type type, Reason *why) {
    (void)plan, (void)type, (void)why;
    abort();
}

int gpu_cublas_runners(const Problem *problem, Runner *runners[CUBLAS_CANDIDATE_LIMIT],
                       Reason *why) {
    (void)problem, (void)runners, (void)why;
    abort();
}
