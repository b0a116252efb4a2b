// The parameters of the packing kernel, and the rules that it shares with its planner.
#pragma once

#include "lib/kernels/scheme.h"
#include "lib/kernels/split/parameters.h"

// How the blocks cover one operand: A, or B's transpose.
typedef struct {
    ON_DEVICE(const In) from;
    ON_DEVICE(uint8_t) to;
    ON_DEVICE(uint8_t) magnitudes; // for residues: one more plane for each item
    Strides strides;               // of the operand
    int64_t span;                  // from its first element to its last
    int rows, depth;
    int runs;            // of each packed row, its padding of zeros included
    int lanes_log2;      // threads that share a row
    int warp_lanes_log2; // those of them that are in one warp
    int blocks_down, blocks_along, blocks;
    // The strides of the packed copy; 0 if the operand is only measured. The two rows that a column
    // of a c64 B becomes are its planes.
    int64_t row_bytes, plane_bytes, item_bytes;
} PackJob;

typedef struct {
    PackJob a, b;
    ON_DEVICE(uint32_t) counters;
    Guard guard; // for the schemes that scale
} PackParameters;

// How many consecutive k a thread packs at a time: enough for wide stores to every plane.
RULE int run_length(int scheme, int element_bytes, bool is_complex) {
    return scheme == SCHEME_PLAIN   ? 16 / element_bytes
           : scheme == SCHEME_BYTES ? 16
           : is_complex             ? 4
                                    : 8;
}

// Enough to keep 64 bytes of loads in flight for each thread. A run of single bytes, as they lie
// across K, fills its registers.
RULE int runs_at_once(int run, int element_bytes, bool across) {
    return across && element_bytes == 1 ? 1 : 64 / (run * element_bytes);
}

// Across K, a thread takes a word of neighbouring rows where they are aligned for that.
RULE int rows_at_once(int alignment, int element_bytes) {
    return MAX(1, MIN(alignment, 4) / element_bytes);
}

enum {
    PACK_THREADS = 512,
    PACK_SAMPLES = 16, // of each operand's blocks, by which the guard judges the data
};
