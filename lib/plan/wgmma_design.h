// The choices that make one wgmma kernel, and the cost model that makes them.
#pragma once

#include "lib/kernels/wgmma/layout.h"
#include "lib/kernels/wgmma/parameters.h"
#include "lib/plan/groups.h"
#include "lib/plan/wgmma.h"

enum { TILE_N_LIMIT = 256 };

// See the macros of lib/kernels/wgmma.cuh.
typedef struct {
    int tile_m, tile_n, cluster_m, cluster_n;
    int stages, chunk_width, chunk_buffers, promotion_steps;
    int old_c_stages;               // that each tile's old C takes in the ring
    int chunks, held_chunks;        // of each warp
    int own_slabs, spare_registers; // of each consumer
    bool ping_pong;
    int consumers, shared_bytes;
    int clusters;    // that are launched
    TileOrder order; // for groups, as they are expected to be
    GroupCut cut;
    int least_share; // see order_of_groups()
    double seconds;
} Design;

// The elements in a line of a tile.
static inline int line_length(const Factors *factors) {
    return ROW_BYTES / type_bytes(factors->type);
}

// See lib/kernels/wgmma/fragment.cuh.
static inline bool has_a_in_registers(const Product *product) {
    const Packed *packed = &product->packed;
    return a_goes_through_registers(packed->a.uncut, packed->a.k_major,
                                    type_bytes(packed->scheme.factor));
}

static inline bool reads_c(const Product *product) {
    return product->problem.beta != 0 && !product->adds_to_c;
}

// Otherwise the old C comes through the ring (lib/kernels/wgmma/old_c.cuh).
static inline bool has_old_c_in_registers(const Product *product) {
    return reads_c(product) && product->c.alignment < 16;
}

static inline int64_t product_k_steps(const Product *product) {
    const Scheme scheme = product->packed.scheme;
    const int64_t k_steps =
        CEIL_DIV(product->packed.b.depth * type_bytes(scheme.factor), ROW_BYTES);
    return scheme.kind == SCHEME_BYTES ? k_steps / scheme.planes * scheme.products : k_steps;
}

// The tensor cores' work for each byte of an element of C, in plain k-steps.
static inline double steps_per_c_byte(const Product *product) {
    return (double)product_k_steps(product) *
           (product->packed.scheme.kind == SCHEME_HALVES ? 1.5 : 1) /
           type_bytes(product->problem.out);
}

// Whether reading and writing C takes far longer than multiplying.
static inline bool is_bound_by_old_c(const Product *product) {
    return product->problem.beta != 0 && steps_per_c_byte(product) <= 2.5;
}

static inline int64_t stored_c_rows(const Product *product) {
    return product->transposed ? product->problem.n : product->problem.m;
}

// From a tile of the user's C to one of the product, or back.
static inline Tile orient_tile(const Product *product, Tile tile) {
    return product->transposed ? (Tile){tile.n, tile.m, tile.k} : tile;
}

// Of one matrix, for clusters that are so many blocks down or across.
static inline double tiles_down(const Product *product, const Design *design, int cluster_m) {
    return ceil(product->problem.groups && !product->transposed
                    ? design->cut.tiles
                    : (double)product->problem.m / (design->tile_m * cluster_m));
}

static inline double tiles_across(const Product *product, const Design *design, int cluster_n) {
    return ceil(product->problem.groups && product->transposed
                    ? design->cut.tiles
                    : (double)product->problem.n / (design->tile_n * cluster_n));
}

int resident_clusters(const Device *device, int size);
// The least share of a tile that is worth what it costs to join.
int least_share(const Device *device, const Product *product, const Design *design);

// The quickest design that has the requested tile and settings, and takes under `limit` seconds.
bool design_choose(const Request *request, const Product *product, double limit, Design *best,
                   Reason *why);

double design_seconds(const Device *device, const Product *product, const Design *design);

// Quick lower bounds on that: for any design with this one's tile, and for this very one.
double tile_least_seconds(const Device *device, const Product *product, const Design *design);
double design_least_seconds(const Device *device, const Product *product, const Design *design);
