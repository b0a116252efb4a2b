// A quick guess at the best that a tile and its workers can do, whatever else is chosen. It has the
// form of the full estimate in narrow_cost.c, and only has to rank the covers of one problem.
#pragma once

#include "lib/plan/narrow_cost.h"

// `ways` workers side by side, each with `part` rows or columns of a tile, and what that costs.
typedef struct {
    bool tensor;
    int ways, part;
    double tiles, extent;       // how many span the side, and how much of one lies within it
    Work reading, loading;      // a warp's and a block's, for each k
    Work multiplying;           // a warp's, for each k and each element of a part
    double k_bytes, step_bytes; // that a block moves for each k, and more for each k-step
    double memory_bytes;        // of the whole operand
} Cover;

Cover rough_cover(const Product *product, Operand operand, bool tensor, int ways, int part);
// It gives up, with an infinite time, once it sees that it cannot get under `limit`.
Guess rough_guess(const Product *product, bool is_tiny, const Cover *row, const Cover *column,
                  double limit);
