// A GPU's threads as coroutines on one CPU thread. Each runs alone until it has to wait, so the
// first gets as far ahead of the last as the kernel's barriers allow, and a missing one shows.
#pragma once

#include "lib/base/tile.h"
#include "lib/base/type.h"

// The built-in variables of the thread that is running.
extern Dim threadIdx, blockIdx, blockDim, gridDim;

typedef void KernelCall(void **args);

// Runs a grid to its end, a block at a time; `backwards` starts from the last block and thread.
void shim_launch(KernelCall *call, void **args, Dim grid, Dim block, unsigned shared_bytes,
                 bool backwards);

// Waits for the block, and counts the threads that vote.
int shim_block_barrier(bool vote);

typedef struct {
    double storage[24];
} Offer;

// Waits for the warp, and returns what each of its 32 lanes offered.
const Offer *shim_warp_exchange(const void *offer, size_t bytes);
int shim_lane(void);

// cp.async. The destination holds garbage from the start of a copy until it is awaited.
void shim_copy_async(void *to, const void *from, int bytes, int valid_bytes);
void shim_commit_copies(void);
void shim_await_copies(int pending_groups);
