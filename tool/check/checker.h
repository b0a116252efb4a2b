// The launch geometry of the checker's kernels, which the host and the device must agree on.
#pragma once

enum {
    CHECKER_THREADS = 256,
    CHECKER_BLOCKS = 1024, // at most, for a kernel that returns a verdict for each block
    REFERENCE_TILE = 64,
    REFERENCE_DEPTH = 16,
};
