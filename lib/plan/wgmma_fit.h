// The constants of wgmma's cost model. Times are in clocks of an SM at its rated speed.
//
// They are a least-squares fit to some thousands of designs on random shapes, run on an H100. Its
// error is about 7%. Those for the old C, the scales and three consumers were set by hand.
#pragma once

static const struct {
    // A k-step of K on the tensor cores.
    double operand_a;                     // what reading A adds to a narrow instruction
    double promotion;                     // adding 128 columns of short sums
    double promotion_by_slab;             // how much dearer that is where two slabs take turns
    double block_scales, scale_segment;   // bringing them; each of B's that a slab reads
    double scaled_column;                 // if C is transposed, each of A's that a slab reads
    double fragments, fragments_promoted; // loading a slab of A into registers; beside short sums
    double cutting;                       // that, and cutting it in halves
    double cut_hidden;                    // the power by which wider instructions hide that
    double lone_consumer; // how much dearer all those are with no other consumer to hide them
    double slowdown;      // of the clock, with every SM's tensor cores at work
    double few_stages;    // the loss with under four
    double three_consumers, two_slabs; // and with 192 and 256 rows; a misaligned C repays the first

    // Feeding it.
    double least_step;               // a k-step's barriers and waits
    double promotion_wait;           // more, where each k-step ends a short sum
    double part_line;                // filling 64 lines that are longer than the matrix is wide
    double sm_rate, gpc_rate;        // bytes a clock into an SM, and into its group
    double neighbours;               // consecutive blocks, whose repeated reads are partly merged
    double neighbour_rate, merged;   // their bytes a clock, and that part
    double spread;                   // the power by which idle SMs relieve them
    double straddle_32, straddle_16; // how much dearer rows are that are only so aligned
    double straddle_across;          // the first of those, for an operand stored across K
    double part_slab;                // the same, for its tiles that start within a slab
    double first_rate;               // bytes a clock of the first k-step, which nothing hides
    double pair_byte; // what a cluster of two loses on each that it multicasts at first

    // A tile.
    double tile, chunk;       // starting and ending one; sending a chunk of it
    double held_late;         // a held chunk that has no k-step of its own to leave during
    double store, store_held; // a byte of C
    double store_16, store_by_sectors, store_narrow, store_transposed; // how much dearer those are
    double ragged_row;        // the ends of a row that are part of a sector
    double old_c_stage;       // the wait that a stage of the old C leaves in the ring
    double gelu;              // of an element
    double share, share_byte; // joining a shared tile; each byte from each peer
    double out_of_step;       // the loss where clusters are at different places along K

    // The kernel.
    double launch_seconds;
    double late_seconds;        // where the last kernel leaves no idle SMs to start early on
    double uncut_seconds;       // more, to start cutting in registers
    double cluster_seconds;     // for each doubling of the cluster
    double memory;              // the time over a plain copy's
    double idle_pairs;          // what that gains from pairs of SMs that are idle
    double added_c_16, added_c; // the passes over C that TMA's add is worth: of 16 bits, and wider
    double ring_c, read_c;      // the same for loading the old C into the ring, and into registers
    double bunched_c;           // how much dearer those are without ping-pong to spread them out
    double overlap;             // the loss where memory and the SMs need the same time
    double compute_bound, memory_bound; // the powers by which that fades on either side
} fit = {
    .operand_a = 22.5,
    .promotion = 70.5,
    .promotion_by_slab = 2,
    .block_scales = 70,
    .scale_segment = 3,
    .scaled_column = 1.5,
    .fragments = 24,
    .fragments_promoted = 48.5,
    .cutting = 76.1,
    .cut_hidden = 0.441,
    .lone_consumer = 1.93,
    .slowdown = 0.219,
    .few_stages = 0.0546,
    .three_consumers = 0.015,
    .two_slabs = 0.0126,
    .least_step = 230,
    .promotion_wait = 55.5,
    .part_line = 358,
    .sm_rate = 96.7,
    .gpc_rate = 591,
    .neighbours = 34.7,
    .neighbour_rate = 1.14e+03,
    .merged = 0.432,
    .spread = 0.509,
    .straddle_32 = 1.24,
    .straddle_16 = 1.68,
    .straddle_across = 1.38,
    .part_slab = 1.46,
    .first_rate = 31.5,
    .pair_byte = 0.00166,
    .tile = 1.15e+03,
    .chunk = 80.2,
    .held_late = 345,
    .store = 0.0191,
    .store_held = 0.0112,
    .store_16 = 2.05,
    .store_by_sectors = 2.8,
    .store_narrow = 0.0697,
    .store_transposed = 1.71,
    .ragged_row = 1.51,
    .old_c_stage = 250,
    .gelu = 0.05,
    .share = 2.62e+03,
    .share_byte = 0.0306,
    .out_of_step = 0.0742,
    .launch_seconds = 7.39e-07,
    .late_seconds = 3.41e-07,
    .uncut_seconds = 7e-07,
    .cluster_seconds = 1.37e-07,
    .memory = 1.01,
    .added_c_16 = 2.35,
    .added_c = 2.75,
    .ring_c = 2.35,
    .read_c = 2.8,
    .bunched_c = 1.1,
    .idle_pairs = 0.256,
    .overlap = 0.187,
    .compute_bound = 3.59,
    .memory_bound = 5.44,
};
