// How the wgmma kernel divides a tile among its warps and lays out shared memory, for it and for
// its planner.
#pragma once

#include "lib/kernels/scheme.h"

// A slab is the rows of one instruction, of which each of a warpgroup's warps holds a quarter.
enum { SLAB_ROWS = 64, WARP_ROWS = 16, GROUP_WARPS = 4, STAGE_LIMIT = 16 };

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
// there; others must go through stmatrix, which takes 16-bit elements and cannot read the old C.
RULE bool can_transpose_c(bool a_in_registers, int out_bytes, bool reads_c) {
    return a_in_registers || (out_bytes == 2 && !reads_c);
}

// An operand across K comes in whole slabs.
RULE int loaded_rows(int tile_rows, bool k_major) {
    return k_major ? tile_rows : ROUND_UP(tile_rows, SLAB_ROWS);
}

// Shared memory holds the ring of stages, then each consumer warp's buffers for chunks of C, then
// two barriers for each stage.
RULE int stage_bytes(int tile_m, int tile_n, bool b_k_major) {
    return (tile_m + loaded_rows(tile_n, b_k_major)) * ROW_BYTES;
}

RULE int chunk_buffer_bytes(int consumers, int chunk_width) {
    return consumers * GROUP_WARPS * WARP_ROWS * chunk_width;
}

// The old C is prefetched in bands of this many of its stored lines.
enum { OLD_C_LINES = 8 };

enum { BARRIER_BYTES = 2 * 8 * STAGE_LIMIT };

// In shared memory a chunk lies as it will in C, in lines of this many bytes.
RULE int chunk_line_bytes(int chunk_width, int out_bytes, bool transposed) {
    return transposed ? WARP_ROWS * out_bytes : chunk_width;
}
