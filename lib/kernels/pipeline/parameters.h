// The parameters of `warp` and `mma`.
#pragma once

#include "lib/kernels/parameters.h"

// The first `whole_tiles` blocks take a tile each. The later tiles would leave SMs idle, so each is
// split along K among `slices` blocks, which sum `depth` of K apiece.
typedef struct {
    unsigned whole_tiles;
    int slices, depth;
} SplitK;

typedef struct {
    Gemm gemm; // A and B may be packed copies
    SplitK split;
    ON_DEVICE(Sum) partials;      // a tile of sums for each slice
    ON_DEVICE(unsigned) arrivals; // for each split tile; zero before and after
    // For `split`: the word that its range guard sets, and the scales of A's rows and then of B's
    // columns.
    ON_DEVICE(const uint32_t) fallback;
    ON_DEVICE(const float) scales;
} PipelineParameters;
