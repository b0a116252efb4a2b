// What the diagnosis needs of the open GPU. No CUDA type crosses this header.
#pragma once

#include "lib/base/tile.h"
#include "tool/machine/machine.h"

typedef struct {
    char *start;
    size_t bytes;
} Span;

// At least that much memory, with unmapped addresses on either side. False if it cannot be had.
bool gpu_guarded_allocate(size_t bytes, Span *span);
void gpu_guarded_release(Span span);

// Fills the shared memory of every SM, for the next kernel on the stream to find.
void gpu_stain_shared(uint64_t bits);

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
