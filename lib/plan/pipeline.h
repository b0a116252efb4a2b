// Plans for the frame that `warp` and `mma` share (kernels/pipeline/): the tile, its warps and
// stages, and how K is sliced, all chosen by a cost model.
#pragma once

#include "lib/kernels/pipeline/parameters.h"
#include "lib/plan/estimate.h"
#include "lib/plan/grid.h"
#include "lib/plan/pack.h"

// An operand as the kernel finds it.
typedef struct {
    Address base;
    bool k_major;
    Strides strides;
    int alignment;          // the bytes, up to a 32-byte sector, that pieces of a line can have
    bool is_padded;         // a line's last piece may reach past its end
    bool starts_misaligned; // its first element may lie inside a 16-byte chunk
} Stored;

// A rung's arithmetic, for one problem on one GPU.
typedef struct {
    const char *rung, *name;
    bool is_tensor;
    double rate; // operations a second at its very best
    Stored a, b;

    Tile unit; // a warp's part is a multiple of unit.m x unit.n, and the tile's K of unit.k
    int usual_k;
    int stage_limit;     // more would gain nothing
    int step_bytes;      // of the registers for a step's fragments, per row and column of a warp
    int extra_sum_bytes; // that the main loop keeps for each element, beside its sum
    int combining_adds;  // in f64, that then make the sum of an element
    const Tile *tiles;   // the sensible ones, with k left open
    int tile_count;
} Core;

// How one block is laid out.
typedef struct {
    Tile tile;
    int warp_m, warp_n;
    int stages;
    int threads;
    int resident; // the blocks that an SM holds at once
    int shared_bytes;
} Blocking;

typedef struct {
    Blocking blocking;
    int64_t whole_tiles; // the rest are each shared by `slices` blocks
    int slices;
    double seconds;
} Schedule;

// The tiles that are expected to have work, and those that get blocks. They differ for groups.
double busy_tiles(const Problem *problem, Tile tile);
double launched_tiles(const Problem *problem, Tile tile);

// The operand where the user has it.
Stored stored_in_place(const Problem *problem, Operand operand, bool is_tensor);

// Whether the operand's lines must be shifted in shared memory (TensorFeed::REARRANGES).
bool needs_shifting(const Core *core, Stored operand);

// A blocking of the tile with about that many warps, or why there is none. The tile's k may be
// open.
bool blocking_for(const Request *request, const Core *core, Tile tile, int warps,
                  Blocking *blocking, Reason *why);

// The quickest schedule with the requested tile, whose slices stay within the workspace limit.
bool schedule_choose(const Request *request, const Core *core, Schedule *best, Reason *why);

// Adds the step, with its parameters and its workspace. A gate that looks for cells needs a
// schedule without slices.
Step *plan_schedule(Plan *plan, const Request *request, const Core *core, const Schedule *schedule,
                    const Gate *gate);

// Kernel.tiles: those of the core's tiles that fit the GPU.
int core_tiles(const Request *request, const Core *core, Tile *tiles, int limit);
