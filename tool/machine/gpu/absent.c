// Stands in for this folder in a build without the CUDA Toolkit. With no machine to be had,
// nothing reaches the other calls.
#include "tool/machine/gpu/cublas.h"
#include "tool/machine/gpu/gpu.h"
#include "tool/machine/gpu/probe.h"

#include <stdlib.h>

const Machine *gpu_machine(int index, Reason *why) {
    (void)index;
    refuse(why, "gemmbench was built without the CUDA Toolkit");
    return NULL;
}

void gpu_precompile(const Case *request, const Kernel *kernel) {
    (void)request, (void)kernel;
    abort();
}

Runner *gpu_plan_runner(const Case *request, const Kernel *kernel, size_t spare_bytes,
                        PlanSummary *summary, Reason *why) {
    (void)request, (void)kernel, (void)spare_bytes, (void)summary, (void)why;
    abort();
}

const char *gpu_load_cublas(void) {
    return "";
}

int gpu_cublas_runners(const Problem *problem, Runner *runners[CANDIDATE_LIMIT], Reason *why) {
    (void)problem, (void)runners, (void)why;
    abort();
}

bool gpu_guarded_allocate(size_t bytes, Span *span) {
    (void)bytes, (void)span;
    abort();
}

void gpu_guarded_release(Span span) {
    (void)span;
    abort();
}

void gpu_stain_shared(uint64_t bits) {
    (void)bits;
    abort();
}

bool gpu_leaves_a_fork(Runner *runner, Operands operands) {
    (void)runner, (void)operands;
    abort();
}

int gpu_usage(Runner *runner, Operands operands, Usage *usages, int limit) {
    (void)runner, (void)operands, (void)usages, (void)limit;
    abort();
}

void gpu_start_profile(void) {
    abort();
}

void gpu_imitate(int arch) {
    (void)arch;
}

void gpu_plan_by(const CostProfile *profile) {
    (void)profile;
}
