// Plans for the frame that `warp` and `mma` share (kernels/pipeline/): the tile, its warps and
// stages, and how K is sliced, all chosen by a cost model.
#pragma once

#include "plan/estimate.h"
#include "plan/grid.h"

// How one block is laid out.
typedef struct {
    Tile tile;
    int warp_m, warp_n;
    int stages;
    int threads;
    int resident; // the blocks that an SM holds at once
    int shared_bytes;
} Blocking;

// A rung's arithmetic, for one problem on one GPU.
typedef struct {
    const char *rung, *name;
    Tile unit;       // a warp's part is a multiple of unit.m x unit.n, and the tile's K of unit.k
    int stage_limit; // more would gain nothing
    int step_bytes;  // of the registers that hold a step's fragments, per row and column of a warp
    const Tile *tiles; // the sensible ones, with k left open
    int tile_count;
    int (*usual_k)(const Problem *problem, Tile tile);
    int (*ring_bytes)(const Problem *problem, Tile tile, int stages);

    // For the cost model: the operations a second that the GPU would reach with warp tiles of no
    // end, and the side of the square warp tile that reaches half of that.
    double rate, half_rate_side;
} Core;

// The bytes, up to 16, that divide every stored row of the operand.
int row_alignment(const Problem *problem, Operand operand);

// Fills in a blocking for the tile, or says why there is none. The tile's k may be open.
bool blocking_for(const Request *request, const Core *core, Tile tile, Blocking *blocking,
                  Reason *why);

typedef struct {
    Blocking blocking;
    int64_t whole_tiles; // the rest are each shared by `slices` blocks
    int slices;
    double seconds;
} Schedule;

// The quickest schedule with the requested tile.
bool schedule_choose(const Request *request, const Core *core, bool may_slice, Schedule *best,
                     Reason *why);

// Adds the step, with the problem's four arguments only.
Step *plan_blocks(Plan *plan, const Problem *problem, const Core *core, const Schedule *schedule);
// Passes the three arguments that follow those, and takes the workspace that slices need.
void step_pass_slices(Plan *plan, Step *step, const Problem *problem, const Schedule *schedule);

// Kernel.tiles: those of the core's tiles that fit the GPU.
int core_tiles(const Request *request, const Core *core, Tile *tiles, int limit);
