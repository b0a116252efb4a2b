// The parameters of the wgmma kernel.
#pragma once

#include "lib/kernels/split/parameters.h"

// How wgmma's clusters share the work. A tile here is a cluster's.
typedef struct {
    int tiles_down, tiles_across; // of one matrix
    int band_height;              // tiles are taken column by column within bands of rows
    int k_steps;                  // of a tile
    // The tiles before this are computed whole, in turn. Stream-K deals out the k-steps of the rest
    // evenly, `share` to a cluster, so that the last wave leaves no SM idle.
    int whole_tiles;
    int stream_k_steps, share;
} TileOrder;

// For groups, the device counts the tiles, and `planned` has the least share that is worth joining.
// After a few waves, the clusters are too far out of step to gain by sharing the last.
RULE TileOrder order_of_groups(TileOrder planned, int tiles, int clusters) {
    const int least = planned.share,
              last_wave = least && tiles < 3 * clusters ? tiles % clusters : 0;
    planned.share = MAX(least, CEIL_DIV(last_wave * planned.k_steps, clusters));
    const int shared = planned.share + least <= planned.k_steps ? last_wave : 0;
    planned.whole_tiles = tiles - shared;
    planned.stream_k_steps = shared * planned.k_steps;
    return planned;
}

// What cuTensorMapEncodeTiled() makes.
typedef struct __attribute__((aligned(128))) {
    uint64_t opaque[16];
} EncodedMap;

// An operand's maps: for whole boxes, and for the box that holds its last rows. The rows of
// groups come in boxes of SLAB_ROWS, and then of WIDTH_STEP.
typedef struct {
    EncodedMap whole, edge;
} OperandMaps;

// To bring the old C to the cache, and from there to the ring.
typedef struct {
    EncodedMap bands, chunks;
} OldCMaps;

typedef struct {
    OperandMaps a, b;
    EncodedMap c_map; // to store chunks, if C is aligned for TMA
    OldCMaps old_c;
    ON_DEVICE(Out) c;
    Shape shape;
    TileOrder order;
    ON_DEVICE(uint32_t) counters;
    ON_DEVICE(void) partials;
    Guard guard; // as a step of `split`
} WgmmaParameters;
