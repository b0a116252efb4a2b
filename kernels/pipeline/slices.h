// How the blocks of `warp` and `mma` divide the work. The first `whole_tiles` blocks take a tile
// each. Every later tile would leave SMs idle, so `count` blocks share it, each summing `depth` of
// K.
#pragma once

typedef struct {
    unsigned whole_tiles;
    int count, depth;
} Slices;
