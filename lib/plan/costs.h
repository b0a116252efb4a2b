// The constants of the cost models. Times are in clocks of an SM at its rated speed, unless a name
// says seconds. Every member is a double.
#pragma once

// For `wgmma`, and the products of `split` on Hopper.
typedef struct {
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
} WgmmaCosts;

// For `skinny` and `tiny`.
typedef struct {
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
    // How much the memory slows for each further block of a cluster.
    double bunch_loss;
} NarrowCosts;

// For `warp` and for `mma`. A copy is a warp's 512 bytes on their way to shared memory, and a read
// 128 bytes on their way out.
typedef struct {
    double launch;
    double math, copy, read, turn; // what they ask of the schedulers; a turn is a warp's tile
    double lone;                   // the slowing of a scheduler's only warp
    double fetch;                  // and more in a loop of 2048 products
    double copy_turn;              // what a copy asks of the L1
    double along_k, half_sectors, narrow_pieces, shifted; // how many copies such a one is worth
    double bytes_across;                  // likewise, for 8-bit elements that lie across K
    double copy_wait, step_wait, latency; // what one block alone must wait for
    double warp_start, store, store_wait, stored_byte;
    double partial_byte, join, join_slice, join_byte;
    double cache_byte, memory;
    double unhidden; // the share of the memory's time that an SM's only block cannot hide
} PipelineCosts;

// For the kernel that packs operands.
typedef struct {
    double residue_byte; // the time over a plain copy's
    double across;       // how much dearer reading is for a transposing block
    double across_twice; // for one that measures its rows first
    double block_seconds, measuring_block_seconds;
    double block_rate; // bytes a second
    double launch_seconds, guarded_launch_seconds;
} PackCosts;

typedef struct {
    WgmmaCosts wgmma;
    NarrowCosts narrow;
    PipelineCosts warp, mma;
    PackCosts pack;
} CostProfile;
