// How the wgmma kernel divides a tile among its warps and lays out shared memory, for it and for
// its planner.
#pragma once

#include "lib/base/scaling.h"
#include "lib/kernels/scheme.h"

// A slab is the rows of one instruction, of which each of a warpgroup's warps holds a quarter.
enum { SLAB_ROWS = 64, WARP_ROWS = 16, GROUP_WARPS = 4, STAGE_LIMIT = 16 };

// The instruction's N is a multiple of this.
enum { WIDTH_STEP = 16 };

// The consumer warpgroups that share a tile. In ping-pong, two take whole tiles by turns.
RULE int consumers_of_tile(int tile_m, bool ping_pong) {
    return ping_pong ? 1 : tile_m == 4 * SLAB_ROWS ? 2 : tile_m / SLAB_ROWS;
}

RULE int consumers_of_block(int tile_m, bool ping_pong) {
    return ping_pong ? 2 : consumers_of_tile(tile_m, false);
}

RULE int slabs_of_consumer(int tile_m, bool ping_pong) {
    return tile_m / SLAB_ROWS / consumers_of_tile(tile_m, ping_pong);
}

// A last warpgroup holds the producer.
RULE int block_threads(int consumers) {
    return (consumers + 1) * GROUP_WARPS * 32;
}

// Whether A reaches the tensor cores through registers (fragment.cuh).
RULE bool a_goes_through_registers(bool uncut, bool k_major, int factor_bytes) {
    return uncut || (!k_major && factor_bytes != 2);
}

// Whether C can be stored as a transpose. Pairs of sums that lie down a column are neighbours
// there; others must go through stmatrix, which takes 16-bit elements, or one by one, which is
// worth it only for groups.
RULE bool can_transpose_c(bool a_in_registers, int out_bytes, bool grouped) {
    return a_in_registers || out_bytes == 2 || grouped;
}

// An operand across K comes in whole slabs.
RULE int loaded_rows(int tile_rows, bool k_major) {
    return k_major ? tile_rows : ROUND_UP(tile_rows, SLAB_ROWS);
}

// Shared memory holds the ring of stages, then each consumer warp's buffers for chunks of C, then
// two barriers for each stage, a mailbox for groups, and each stage's block scales.
RULE int stage_bytes(int tile_m, int tile_n, bool b_k_major) {
    return (tile_m + loaded_rows(tile_n, b_k_major)) * ROW_BYTES;
}

RULE int chunk_buffer_bytes(int consumers, int chunk_width) {
    return consumers * GROUP_WARPS * WARP_ROWS * chunk_width;
}

// The old C is prefetched in bands of this many of its stored lines.
enum { OLD_C_LINES = 8 };

// It then passes through so many stages of the ring, in boxes a chunk wide and so many rows high.
RULE int old_c_stages(int tile_m, int chunk_width, int slab_chunks, int stage) {
    return CEIL_DIV(slab_chunks, stage / (tile_m * chunk_width));
}

RULE int old_c_box_rows(int tile_m, bool transposed) {
    return transposed ? WARP_ROWS : tile_m;
}

enum { BARRIER_BYTES = 2 * 8 * STAGE_LIMIT };

RULE int mailbox_bytes(bool grouped) {
    return grouped ? 48 : 0;
}

// Wherever a tile starts, each segment of this many of its columns lies within a block of scales.
RULE int scale_segment(int columns) {
    return MIN(columns & -columns, SCALE_BLOCK);
}

// For two laps of the ring, and a tile of the user's C.
RULE int stage_scale_bytes(int scaling, int rows, int columns) {
    const int scales = rows + ROUND_UP(columns / scale_segment(columns), 4);
    return scaling == SCALING_BLOCK ? 2 * scales * (int)sizeof(float) : 0;
}

// In shared memory a chunk lies as it will in C, in lines of this many bytes.
RULE int chunk_line_bytes(int chunk_width, int out_bytes, bool transposed) {
    return transposed ? WARP_ROWS * out_bytes : chunk_width;
}
