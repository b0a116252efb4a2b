// What the planners of kernels with a block for each tile share (lib/kernels/grid.cuh).
#pragma once

#include "lib/plan/kernel.h"

#define WARP_THREADS 32
#define BLOCK_THREAD_LIMIT 1024
#define GRID_BLOCK_LIMIT INT32_MAX
#define SM_REGISTER_BYTES (256 * 1024)

// The sides that were asked for, and `otherwise` for those left open.
Tile tile_or(Tile asked, Tile otherwise);
// Over the whole batch. A double, so that it cannot overflow.
double tile_count(const Problem *problem, Tile tile);
// The bytes of the type that the problem's sums are kept in.
int sum_bytes(const Problem *problem);

// Whether a grid can hold the problem's tiles, and the tile's own sizes are within reason.
bool tiles_fit_grid(const Problem *problem, Tile tile, Reason *why);
// Whether a block can have a thread for each element of the tile.
bool tile_fits_threads(Tile tile, Reason *why);

// Adds a step of kernels/<name>.cuh that takes the problem's Gemm, with TILE_M, TILE_N,
// TILE_K and THREADS defined and a block for each tile.
Step *plan_tiles(Plan *plan, const Problem *problem, const char *rung, const char *name, Tile tile,
                 int threads);

// With programmatic dependent launch, blocks go wherever there is room, so the SMs that come free
// first would take more than their `share` of a small grid. Where an SM could hold more
// (`resident`), this asks for enough shared memory to leave it no room.
void step_spread_evenly(Step *step, const Device *device, int64_t share, int resident);

// Kernel.tiles for a kernel with a thread for each element.
int thread_tiles(const Request *request, Tile *tiles, int limit);
