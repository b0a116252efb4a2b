// How a product is made from tensor-core products. The packing kernel writes each scheme's factors,
// and the multiplying kernel combines them.
#pragma once

#include "lib/base/portable.h"

#define SCHEME_PLAIN 0    // the factors are the elements
#define SCHEME_HALVES 1   // f32 from three f16 products
#define SCHEME_BYTES 2    // i32 from ten u8 products
#define SCHEME_RESIDUES 3 // f64 from an i8 product for each modulus

// Factors move in blocks of this many bytes along K, whatever their type.
#define ROW_BYTES 128

// Words of the plan's counters.
enum {
    COUNTER_FINDINGS,      // what the range guard has found so far
    COUNTER_PACKED,        // how many blocks have reported to it
    COUNTER_PARTIALS = 32, // and up: one for each warp that hands on partial sums
};

// How the packing kernel's blocks cover one operand: A, or B's transpose.
typedef struct {
    int rows, depth;
    int runs;            // of each packed row, its padding of zeros included
    int lanes_log2;      // threads that share a row
    int warp_lanes_log2; // those of them that are in one warp
    int blocks_down, blocks_along, blocks;
    int64_t row_bytes, plane_bytes,
        item_bytes; // strides of the packed copy; 0: it is only measured
} PackJob;

// How many consecutive k a thread packs at a time: enough for wide stores to every plane.
#define RUN_LENGTH(scheme, element_bytes)                                                          \
    ((scheme) == SCHEME_PLAIN ? 16 / (element_bytes) : (scheme) == SCHEME_BYTES ? 16 : 8)

// Enough to keep 64 bytes of loads in flight for each thread; a run of loose bytes fills its
// registers.
#define RUNS_AT_ONCE(run_bytes, loose_bytes) ((loose_bytes) ? 1 : 64 / (run_bytes))

enum { PACK_THREADS = 512 };

// How wgmma's clusters share the work. A tile here is a cluster's, and a block one step along K.
typedef struct {
    int tiles_down, tiles_across; // of one matrix
    int band_height;              // tiles are taken column by column within bands of rows
    int blocks;                   // of a tile
    // The tiles before this are computed whole, in turn. The blocks of the rest are dealt out
    // evenly, `share` to a cluster, so that the last wave leaves no SM idle.
    int whole_tiles;
    int shared_blocks, share;
} TileOrder;
