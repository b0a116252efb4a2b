// What planners expect of groups, from their number and their rows in all. Only the device knows
// their sizes.
#pragma once

#include "lib/base/problem.h"

// Of cutting each group's rows into tiles of nearly one height.
typedef struct {
    double tiles;           // in all
    double height, highest; // on average, and at most
} GroupCut;

// Each tile has up to `tile` rows, in multiples of `step`.
GroupCut cut_groups(int64_t rows, int groups, int tile, int step);

// The share of the groups that have rows. It is 1 if there are none.
double used_share_of_groups(int64_t rows, int groups);
