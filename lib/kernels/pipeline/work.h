// What the blocks of `warp` and `mma` are told beyond the Shape.
#pragma once

typedef struct {
    int a_pitch, b_pitch; // of the stored rows, in elements
    // The first `whole_tiles` blocks take a tile each. The later tiles would leave SMs idle, so
    // each is shared by `slices` blocks, which sum `depth` of K apiece.
    unsigned whole_tiles;
    int slices, depth;
} Work;
