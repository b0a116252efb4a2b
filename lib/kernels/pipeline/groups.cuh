// The tiles of a grouped product, whose groups' sizes only the device knows. The grid has enough
// rows of tiles, or slots, for any sizes. Group g's start at slot g + its first row / TILE_M, so a
// block finds its group from its slot, and leaves if the group does not need its slot.
#pragma once

#include "lib/kernels/grid.cuh"
#include "lib/kernels/pipeline/layout.h"

// Turns the whole product into that of one group, and the corner into one of its tiles. Gives the
// group's first row.
template <unsigned BAND> DEVICE int enter_group(Shape &shape, unsigned tile, Corner &corner) {
    const int rows = shape.m;
    const auto start_of = [&](int group) { return group_start(shape, rows, group); };
    shape.m = group_slots(rows, shape.groups, TILE_M) * TILE_M;
    corner = tile_corner<BAND>(shape, tile);
    const int slot = corner.row / TILE_M;
    const int group =
        last_group_that(shape, [&](int each) { return each + start_of(each) / TILE_M <= slot; });
    const int start = start_of(group), end = start_of(group + 1);
    shape.m = start < end ? end : 0;
    shape.a.item = shape.c.item = 0;
    corner.item = group;
    // A tile must start on a whole piece of the lines of a transposed A.
    corner.row =
        (A_TRANSPOSED ? start / 16 * 16 : start) + (slot - group - start / TILE_M) * TILE_M;
    return start;
}
