#include "lib/plan/grid.h"

static bool plan_tiled(const Request *request, Plan *plan, Reason *why) {
    const Problem *problem = &request->problem;
    Tile tile = tile_or(request->tile, (Tile){32, 32, 0});
    tile = tile_or(tile, (Tile){.k = MAX(tile.m, tile.n)});
    if (!tile_fits_threads(tile, why) || !tiles_fit_grid(problem, tile, why))
        return false;
    plan->tile = tile;
    Step *step = plan_tiles(plan, problem, "TILED", "tiled", tile, tile.m * tile.n);
    // A's rows stay 16 bytes aligned, so that a thread can read four k at once.
    const int a_padding = problem->a_transposed ? 4 : 0, b_padding = problem->b_transposed;
    step_define(step, "A_PADDING", a_padding);
    step_define(step, "B_PADDING", b_padding);
    step->shared_bytes =
        (tile.m * (tile.k + a_padding) + tile.k * (tile.n + b_padding)) * sum_bytes(problem);
    return true;
}

const Kernel tiled_kernel = {.name = "tiled",
                             .idea = "shared-memory tiles",
                             .runs_on = RUNS_ON_GPU,
                             .plan = plan_tiled,
                             .tiles = thread_tiles};
