// How `warp` and `mma` lay out shared memory, for them and for their planner.
#pragma once

#include "lib/base/portable.h"

// `warp` keeps a line of a tile for each k. Padding spreads transposing writes over the banks.
RULE int simt_line_length(int side, bool k_major) {
    return side + (k_major ? 4 : 0);
}

// cp.async cannot start between words. `mma` lands such lines with the bytes around them, in whole
// 16-byte chunks, and then shifts them into place.
RULE bool lines_need_shifting(int alignment) {
    return alignment < 4;
}

RULE int landed_chunks(int line_bytes) {
    return line_bytes / 16 + 1;
}

// `mma`'s buffers for one operand: the stages, or one tile and the stages as they landed.
RULE int tensor_buffer_bytes(int stages, int lines, int line_bytes, int alignment) {
    return lines_need_shifting(alignment)
               ? lines * (line_bytes + stages * 16 * landed_chunks(line_bytes))
               : stages * lines * line_bytes;
}

// A warp's sums leave through shared memory, a slab of rows at a time.
enum { SLAB_ROWS = 16 };

RULE int slab_line_length(int warp_n) {
    return warp_n + 8;
}

// The rows of tiles that cover any groups (groups.cuh).
RULE int group_slots(int rows, int groups, int tile_m) {
    return rows / tile_m + groups;
}
