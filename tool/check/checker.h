// The launch geometry of the checker's kernels, which the host and the device must agree on.
#pragma once

#define CHECKER_KERNEL extern "C" __global__ __launch_bounds__(CHECKER_THREADS) void

enum {
    CHECKER_THREADS = 256,
    CHECKER_BLOCKS = 1024, // at most, for a kernel that returns a verdict for each block
    REFERENCE_TILE = 64,
    REFERENCE_DEPTH = 32,
    REFERENCE_SLICE_LIMIT = 1 << 16, // the most terms that one block sums
};
