// The choices that make one wgmma kernel, and the cost model that makes them.
#pragma once

#include "lib/kernels/wgmma/parameters.h"
#include "lib/plan/wgmma.h"

enum { SLAB_ROWS = 64, WARP_ROWS = 16, TILE_N_STEP = 16, TILE_N_LIMIT = 256 };

// See the macros of lib/kernels/wgmma.cuh.
typedef struct {
    int tile_m, tile_n, cluster_m, cluster_n;
    int stages, chunk_width, chunk_buffers, short_sum_blocks;
    int chunks, held_chunks;        // of each warp
    int own_slabs, spare_registers; // of each consumer
    int consumer_warps, stage_bytes, shared_bytes;
    int clusters; // that are launched
    TileOrder order;
    double seconds;
} Design;

// The elements in a line of a tile.
static inline int line_length(const Factors *factors) {
    return ROW_BYTES / type_bytes(factors->type);
}

// See lib/kernels/wgmma/fragment.cuh.
static inline bool has_a_in_registers(const Product *product) {
    const Packed *packed = &product->packed;
    return packed->a.uncut || (!packed->a.k_major && type_bytes(packed->scheme.factor) != 2);
}

static inline int64_t stored_c_rows(const Product *product) {
    return product->transposed ? product->problem.n : product->problem.m;
}

// From a tile of the user's C to one of the product, or back.
static inline Tile orient_tile(const Product *product, Tile tile) {
    return product->transposed ? (Tile){tile.n, tile.m, tile.k} : tile;
}

// The quickest design that has the requested tile and settings.
bool design_choose(const Request *request, const Product *product, Design *best, Reason *why);

double design_seconds(const Device *device, const Product *product, const Design *design);
