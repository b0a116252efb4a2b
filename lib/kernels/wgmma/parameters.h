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

// What cuTensorMapEncodeTiled() makes.
typedef struct __attribute__((aligned(128))) {
    uint64_t opaque[16];
} EncodedMap;

// An operand's maps: for whole boxes, and for the box that holds its last rows.
typedef struct {
    EncodedMap whole, edge;
} OperandMaps;

typedef struct {
    OperandMaps a, b;
    EncodedMap c_map, old_c_map; // to store chunks and to prefetch bands, if C is aligned for TMA
    ON_DEVICE(Out) c;
    Shape shape;
    TileOrder order;
    ON_DEVICE(uint32_t) counters;
    ON_DEVICE(void) partials;
    Guard guard; // as a step of `split`
} WgmmaParameters;
