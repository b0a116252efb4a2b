// What the planners of `skinny` and `tiny` share. Each looks among the designs that could run a
// problem for the one with the least estimated time.
#pragma once

#include "lib/kernels/narrow/layout.h"
#include "lib/plan/grid.h"

#define CLUSTER_LIMIT 8

// What follows from the request alone, worked out once for all the designs that are tried.
typedef struct {
    const Request *request;
    const NarrowCosts *fit;
    Stream streams[OPERAND_COUNT], sums; // `sums` stands in for C where a second kernel adds them
    double elements[OPERAND_COUNT];      // that must move, over the whole batch
    bool k_major[2];
    int asked_splits;          // 0 if none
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
    // What follows from the tile and its ways. A `slice` is how much of K a worker takes at once.
    int part_m, part_n, slice;
    int64_t tiles; // of one item
} Design;

typedef struct {
    const Stream *stream;
    WindowLayout layout;
    int chunks;
    int accesses; // a worker's instructions to read a slice of it, or to stage its part of C
    int turns;    // of the shared memory's banks, for each of those
} Window;

// One shared-memory instruction of a warp. A lane's number is read as digits, whose bases are
// powers of two, and each of which moves it by some items, lines and elements.
typedef struct {
    int bytes, element_bytes; // a lane's, and an element's in shared memory
    struct {
        int base, items, lines, elements;
    } digits[4];
} Access;

// The last window of each operand that was padded against bank conflicts. Like designs share them.
typedef struct {
    Window windows[OPERAND_COUNT];
    Access accesses[OPERAND_COUNT];
} Paddings;

// All that follows from a design.
typedef struct {
    Design design;
    int depth;
    int copies; // of the tile, staged by workers that share it
    Window a, b, c;
    int64_t steps, blocks;  // k-steps of one block
    int64_t in_turn, waves; // blocks on the busiest SM, and how many rounds they take
    bool halves;            // f32 or c64 on the tensor cores (lib/kernels/narrow/halves.cuh)
    int shared_bytes, registers, resident;
    double seconds;
} Layout;

// What a tile and its workers may be expected to take, and with what split of K.
typedef struct {
    double seconds;
    int splits;
    bool gathers; // a second kernel adds the splits' sums, not a cluster
} Guess;

#define OPTION_COUNT 4
#define SHORTLIST_LIMIT 20
#define OPTIONS_LIMIT 512 // of the combinations of their values

// A kernel's further choices, each numbered from 0, in a way that means much the same for any tile.
typedef struct {
    int at[OPTION_COUNT];
} Options;

// The designs of one kernel.
typedef struct {
    bool is_tiny;
    int values[OPTION_COUNT]; // how many each option has
    Options doubling;         // the step that makes one block of two
    Options shrinking;        // the step that saves most shared memory
    // What bounds the search: the covers of C that it looks at, and the effort that it spends.
    int shortlist_length, effort;
    // Where tuning starts, with `small` blocks or large ones.
    Options (*first_options)(const Product *product, const Design *design, Guess guess, bool small);
    // Completes a design that has its tile's M and N, and the ways along them. An option that it
    // cannot have becomes the nearest that it can. False if there is none.
    bool (*complete)(const Product *product, Options *options, Design *design);
} Family;

bool narrow_search(const Product *product, const Family *family, Layout *best, Reason *why);
// The step that runs a layout, but for its parameters.
Step *narrow_step(Plan *plan, const Request *request, const Layout *layout);

Product narrow_product(const Request *request);
// Whether the tensor cores take a type's elements as halves.
bool narrow_is_halved(Type type);
// The type in which the tensor cores multiply a type's elements.
Type narrow_product_type(Type type);
// How much of K a warp takes at once.
int narrow_warp_slice(const Product *product);
// The design of a tile and its workers alone, for one item at a time and all of K.
Design narrow_design(const Product *product, bool tensor, int ways_m, int part_m, int ways_n,
                     int part_n);
// False if the design does not fit the GPU. Padding against bank conflicts takes a search: without
// `paddings` it is assumed to be free and perfect.
bool narrow_lay_out(const Product *product, const Design *design, Paddings *paddings,
                    Layout *layout);
// Of one operand alone, for workers that cover its side in this way.
Layout narrow_typical_layout(const Product *product, Operand operand, bool tensor, int ways,
                             int part);
int narrow_usable_sms(const Product *product, int cluster);
double narrow_seconds(const Product *product, const Layout *layout);
