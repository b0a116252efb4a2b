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
    double k_bytes, step_bytes; // that a block moves for each k, and more for each k-step
    double memory_bytes;        // of the whole operand
} Cover;

Cover rough_cover(const Product *product, Operand operand, bool tensor, int ways, int part);
// Quicker still, and never above rough_guess().
double rough_least_seconds(const Product *product, const Cover *row, const Cover *column);
Guess rough_guess(const Product *product, bool is_tiny, const Cover *row, const Cover *column);
