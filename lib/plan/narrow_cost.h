// What the full and the rough estimate of `skinny` and `tiny` share.
#pragma once

#include "lib/plan/narrow.h"

// Fitted to a few thousand timings on Hopper, of several designs each for mostly random problems.
static const struct {
    // Clocks: of a call; between the starts of blocks; for a load to arrive; for a second kernel.
    double launch, block_start, latency, gather;
    // Clocks that a block waits: at each step; more for f32 in halves; for its cluster.
    double step_wait, halves_wait, cluster_wait;
    // Instructions: of a warp to start; to load, halve or store a chunk; to add a staged sum.
    double warp_start, load, odd_load, halve, store, add_copy;
    // Instructions: to store the ends of lines; to convert a fragment's word; for each access to a
    // slice that K cuts short.
    double store_ends, convert, ragged;
    // Clocks for an instruction, of an SM and of a warp that is alone; for a byte from a peer.
    double issue, lone_issue, peer_byte;
    // How far below its peak mma.sync stays, an SM with few warps, and SMs that large clusters load
    // unevenly.
    double tensor_loss, few_warps, cluster_loss;
    // Clocks for a byte that one SM moves. Then bytes of memory that take as long as a byte from
    // the L2, a byte read, a byte written and a byte of the sums that the second kernel adds.
    double sm_byte, l2_byte, read_byte, write_byte, gather_byte;
    // Clocks for a byte that an SM loads from an otherwise idle memory.
    double lone_sm_byte;
    // The bytes that it costs to start a line: in the memory; in the L2; more if it is not in whole
    // sectors, and again if it is stored.
    double memory_line, l2_line, odd_line, odd_stored_line;
    // How much of the first loads and of the last work nothing overlaps.
    double exposed;
    // The bytes in flight on an SM beyond which the memory slows, and by how much at twice that.
    double flood_bytes, flood_loss;
} fit = {
    .launch = 1800,
    .block_start = 1.55,
    .latency = 1400,
    .gather = 2500,
    .step_wait = 350,
    .halves_wait = 1200,
    .cluster_wait = 1100,
    .warp_start = 12,
    .load = 11,
    .odd_load = 35,
    .halve = 50,
    .store = 59,
    .add_copy = 5.7,
    .store_ends = 65,
    .convert = 1.19,
    .ragged = 14,
    .issue = 0.29,
    .lone_issue = 1.02,
    .peer_byte = 0.099,
    .tensor_loss = 2.7,
    .few_warps = 1.45,
    .cluster_loss = 1.13,
    .sm_byte = 0.002,
    .l2_byte = 0.29,
    .read_byte = 0.986,
    .write_byte = 0.805,
    .gather_byte = 1.07,
    .lone_sm_byte = 0.035,
    .memory_line = 9.3,
    .l2_line = 55,
    .odd_line = 250,
    .odd_stored_line = 420,
    .exposed = 0.35,
    .flood_bytes = 150000,
    .flood_loss = 0.45,
};

// What a block asks of its SM.
typedef struct {
    double issued;     // warps' instructions
    double turns;      // of the shared memory's banks
    double arithmetic; // clocks
} Work;

static inline double fourth_power(double x) {
    return x * x * (x * x);
}

static inline double fourth_root(double x) {
    return sqrt(sqrt(x));
}

// Times that overlap add up as fourth powers. That is near the largest, and above it where they are
// close: nothing overlaps perfectly.
static inline double overlapped(double x, double y, double z) {
    return fourth_root(fourth_power(x) + fourth_power(y) + fourth_power(z));
}

static inline double busy_clocks(Work work) {
    return overlapped(work.issued * fit.issue, work.turns, work.arithmetic);
}

static inline Work work_plus(Work work, double times, Work more) {
    return (Work){work.issued + times * more.issued, work.turns + times * more.turns,
                  work.arithmetic + times * more.arithmetic};
}

// A warp's, to read and convert a slice of a worker's `part` rows or columns.
Work reading_work(const Product *product, bool tensor, const Window *window, int part, int slice);
// A warp's, for one k of one element of a worker's part of C.
Work multiplying_work(const Product *product, bool tensor);
// A block's, to load a window.
Work loading_work(const Window *window, bool halves);
// Of the second kernel.
double gather_clocks(const Product *product, int splits);
