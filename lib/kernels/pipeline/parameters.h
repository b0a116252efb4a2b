// The parameters of `warp` and `mma`.
#pragma once

#include "lib/kernels/split/parameters.h"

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
    Guard guard;                  // as a step of `split`
} PipelineParameters;
