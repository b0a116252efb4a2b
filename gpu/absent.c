// Stands in for all of gpu/ in a build without the CUDA Toolkit. With no machine to be had,
// nothing reaches the other calls.
#include "gpu/gpu.h"
#include "gpu/user.h"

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

// NOLINTBEGIN(readability-non-const-parameter): the real ones write through these
Runner *gpu_kernel_runner(Blob cubin, const Signature *signature, const Problem *problem,
                          const Launch *how, size_t *static_shared, Reason *why) {
    (void)cubin, (void)signature, (void)problem, (void)how, (void)static_shared, (void)why;
    abort();
}

Runner *gpu_launcher_runner(const char *path, const Case *request, size_t workspace_bytes,
                            bool *declined, Reason *why) {
    (void)path, (void)request, (void)workspace_bytes, (void)declined, (void)why;
    abort();
}

// NOLINTEND(readability-non-const-parameter)

void gpu_kernel_cut_short(Runner *runner, int barriers) {
    (void)runner, (void)barriers;
    abort();
}

Runner *gpu_fenced_runner(Runner *inner, const Problem *problem) {
    (void)inner, (void)problem;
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
