// What the planners of `skinny` and `tiny` share. Each walks through the designs that could run a
// problem, and keeps the one with the least estimated time.
#pragma once

#include "lib/plan/grid.h"

// The choices, named as the macros of lib/kernels/narrow/team.cuh and lib/kernels/skinny.cuh.
typedef struct {
    bool is_tiny, tensor;
    Tile tile;
    int ways_m, ways_n, ways_k;
    int threads, items;
    int splits, cluster, stages;
} Design;

// A matrix's window in shared memory (lib/kernels/narrow/window.cuh), in elements.
typedef struct {
    int bytes;          // of an element in global memory
    int lines, run;     // over all of a block's items
    bool is_whole;      // its lines are the matrix's whole lines
    bool is_in_sectors; // its lines start and end on multiples of 32 bytes
    int pitch, align, swizzle, space;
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
    int64_t steps, blocks; // steps along K for one block
    int64_t in_turn;       // blocks on the busiest SM
    bool halves;           // f32 on the tensor cores (lib/kernels/narrow/halves.cuh)
    int scratch;           // where its bytes of shared memory start
    int shared_bytes, registers, resident;
    double seconds;
} Layout;

typedef struct Search {
    const Request *request;
    // Offers every sensible design that has the given tile's M and N, and ways along them.
    void (*complete)(struct Search *search, Design design);
    Layout best; // its `seconds` is 0 until one is found
} Search;

// Tries every way to cover M and N with workers. With `whole`, one tile must cover all of C.
bool narrow_search(Search *search, bool whole, Reason *why);
// Keeps the design if it fits and is the best so far.
void narrow_offer(Search *search, Design design);
// The step that runs a layout, but for its arguments.
Step *narrow_step(Plan *plan, const Request *request, const Layout *layout);

// The type in which the tensor cores multiply a type's elements.
Type narrow_product_type(Type type);
// How much of K a worker takes at once.
int narrow_slice(const Problem *problem, const Design *design);
// False if the design does not fit the GPU. Padding against bank conflicts takes a search: without
// `padded` it is assumed to be free and perfect.
bool narrow_lay_out(const Request *request, Design design, bool padded, Layout *layout);
double narrow_seconds(const Request *request, const Layout *layout);
