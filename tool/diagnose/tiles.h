// Measures how a kernel's blocks share out C: its tile is what one block writes, and its grid runs
// the way that the second block lies from the first.
#pragma once

#include "tool/diagnose/footprint.h"

#define BLOCK_LIMIT 32

// The blocks that are worth a try, in order.
typedef struct {
    int count;
    Dim list[BLOCK_LIMIT];
    Dim hinted[3]; // by its __launch_bounds__ or the size of its shared memory
} Blocks;

// `side` is that of a kernel whose size is fixed, and otherwise 0.
Blocks usual_blocks(const Subject *subject, int64_t side);
bool block_is_hinted(const Blocks *blocks, Dim block);

typedef struct {
    Tiling tiling;
    Footprint one;   // of one block; empty if nothing is known
    Attempt failure; // of a probe that did not end well
    bool fits;       // its grid writes all of C, with no block to spare
    int64_t rows;    // that its grid wrote
} Measured;

// `shape` is the problem as the kernel sees it, whose M may be too large if `rows_unknown`. If
// the block does not fit, those that the gaps call for are put in at `next`.
Measured measure_tiling(Prober *prober, const char *args, Tiling start, const Problem *shape,
                        bool rows_unknown, Blocks *blocks, int next);

// A launch of that many blocks, each with a thread for each element.
Launch probe_launch(const Tiling *tiling, const char *args, unsigned x, unsigned y);
