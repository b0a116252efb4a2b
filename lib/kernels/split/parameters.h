// What the kernels of `split` are told of its range guard, which docs/split.md derives.
#pragma once

#include "lib/kernels/parameters.h"

// The packing kernel sets it anew in each call.
typedef struct {
    uint32_t falls_back;  // a native kernel computes all of C
    uint32_t skips_bound; // f64 needs no product of magnitudes
    uint32_t abandoned;   // a native kernel computes some cells of C
    uint32_t next_tile;   // of that kernel
} GuardState;

// What a native step does for the guard: all of C if it falls back, its abandoned cells, or both.
#define DUTY_ALL 1
#define DUTY_CELLS 2

// A, or B's transpose, as the user has it.
typedef struct {
    ON_DEVICE(const void) elements;
    ON_DEVICE(void) scales; // a RowScale for each row of each item
    int64_t item_step;
    int row_step, k_step;
    int rows; // a column of a c64 B counts twice
    int conjugated;
    int cell_step; // in the map of cells, for each cell along these rows
} GuardedOperand;

typedef struct {
    GuardedOperand a, b;
    int depth; // in elements
    ON_DEVICE(GuardState) state;
    ON_DEVICE(uint8_t) cells; // for each cell of C, whether it was abandoned
    int64_t cells_per_item;
} Guard;

// The scales are followed by this many that are never set, so that a cluster's tiles may overhang.
enum { SCALE_OVERHANG = 4096 };

RULE int row_scale_bytes(int part_bytes) {
    return part_bytes == 8 ? 16 : 4;
}

// A cell is the least part of C that the emulation can abandon. No two warps store to one.
RULE int cell_rows(int part_bytes) {
    return part_bytes == 8 ? 1 : 16;
}

RULE int cell_columns(int part_bytes) {
    return part_bytes == 8 ? 128 : 16;
}

// For f64, a row's magnitudes are rounded down to bytes whose root mean square is at most this.
enum { MAGNITUDE_RMS = 40 };

enum {
    REBUILD_THREADS = 256,
    COMBINED_ROWS = 16, // of c64, by each warp
    COMBINED_COLUMNS = 32,
};

// Of the kernels that make C from planes: of residues, or of the 3M method's sums.
typedef struct {
    ON_DEVICE(const uint8_t) planes;
    ON_DEVICE(const uint8_t)
    bounds;    // for residues: one more plane, from the product of the magnitudes
    int pitch; // of the planes' rows, in bytes
    ON_DEVICE(Out) c;
    Shape shape;
    Guard guard;
} RebuildParameters;
