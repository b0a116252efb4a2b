// What users' kernels and the diagnosis need of the open GPU. No CUDA type crosses this header.
#pragma once

#include "bench/machine.h"
#include "core/cache.h"
#include "user/launches.h"

typedef struct {
    char *start;
    size_t bytes;
} Span;

// At least that much memory, with unmapped addresses on either side. False if it cannot be had.
bool gpu_guarded_allocate(size_t bytes, Span *span);
void gpu_guarded_release(Span span);

// Fills the shared memory of every SM, for the next kernel on the stream to find.
void gpu_stain_shared(uint64_t bits);

// Each call launches the kernel as `*how` then says. Gives the kernel's static shared memory.
Runner *gpu_kernel_runner(Blob cubin, const Signature *signature, const Problem *problem,
                          const Launch *how, size_t *static_shared, Reason *why);

// Makes the next call of a staggered kernel end after so many barriers. It must have one block.
void gpu_kernel_cut_short(Runner *runner, int barriers);

// Calls a shared object's gemmbench_launch(), and sets `*declined` if that declines the problem.
Runner *gpu_launcher_runner(const char *path, const Case *request, size_t workspace_bytes,
                            bool *declined, Reason *why);

// Calls `inner` so that only work which keeps to the order of its stream comes out right. NULL if
// there is no memory for that.
Runner *gpu_fenced_runner(Runner *inner, const Problem *problem);

// Whether a call leaves work on a stream that waited for its own, and for which that never waits.
// Nothing is run.
bool gpu_leaves_a_fork(Runner *runner, Operands operands);

// What one kernel launch takes of the GPU.
typedef struct {
    char name[256];
    Dim grid, block;
    int registers, local_bytes; // of a thread
    int static_shared, dynamic_shared;
    int blocks_per_sm;
} Usage;

// Describes the kernels that a call launches, and counts them: none if it cannot be recorded.
int gpu_usage(Runner *runner, Operands operands, Usage *usages, int limit);

// A profiler that is attached measures the kernels from here on.
void gpu_start_profile(void);
