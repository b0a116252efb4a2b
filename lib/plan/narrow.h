// What the planners of `skinny` and `tiny` share. Each looks among the designs that could run a
// problem for the one with the least estimated time.
#pragma once

#include "lib/kernels/narrow/layout.h"
#include "lib/plan/grid.h"

// What follows from the request alone, worked out once for all the designs that are tried.
typedef struct {
    const Request *request;
    Stream streams[OPERAND_COUNT], sums; // `sums` stands in for C where a second kernel adds them
    double elements[OPERAND_COUNT];      // that must move, over the whole batch
    bool k_major[2];
    double hertz, byte_clocks; // the clocks that the memory takes for a byte
    double multiply_clocks[2]; // of an SM, for a multiply-add on ordinary and on tensor cores
} Product;

// The choices, named as the macros of lib/kernels/narrow/team.cuh and lib/kernels/skinny.cuh.
typedef struct {
    bool is_tiny, tensor;
    Tile tile;
    int ways_m, ways_n, ways_k;
    int threads, items;
    int splits, cluster, stages;
} Design;

typedef struct {
    const Stream *stream;
    WindowLayout layout;
    int chunks;
    int accesses; // a worker's instructions to read a slice of it, or to stage its part of C
    int turns;    // of the shared memory's banks, for each of those
} Window;

// All that follows from a design.
typedef struct {
    Design design;
    int part_m, part_n, slice, depth;
    int copies; // of the tile, staged by workers that share it
    Window a, b, c;
    int64_t steps, blocks; // k-steps of one block
    int64_t in_turn;       // blocks on the busiest SM
    bool halves;           // f32 on the tensor cores (lib/kernels/narrow/halves.cuh)
    int shared_bytes, registers, resident;
    double seconds;
} Layout;

typedef struct Search {
    Product product;
    // Offers every sensible design that has the given tile's M and N, and ways along them.
    void (*complete)(struct Search *search, Design design);
    Layout best; // its `seconds` is 0 until one is found
} Search;

// Tries every way to cover M and N with workers. With `whole`, one tile must cover all of C.
bool narrow_search(Search *search, bool whole, Reason *why);
// Keeps the design if it fits and is the best so far.
void narrow_offer(Search *search, Design design);
// The step that runs a layout, but for its parameters.
Step *narrow_step(Plan *plan, const Request *request, const Layout *layout);

Product narrow_product(const Request *request);
// The type in which the tensor cores multiply a type's elements.
Type narrow_product_type(Type type);
// How much of K a worker takes at once.
int narrow_slice(const Product *product, const Design *design);
// False if the design does not fit the GPU. Padding against bank conflicts takes a search: without
// `padded` it is assumed to be free and perfect.
bool narrow_lay_out(const Product *product, Design design, bool padded, Layout *layout);
double narrow_seconds(const Product *product, const Layout *layout);
