// `naive` and `coalesced`, which differ only in the way that their threads run over a tile.
#include "lib/plan/estimate.h"
#include "lib/plan/grid.h"

static bool plan_direct(const Request *request, const char *rung, bool x_along_rows, Plan *plan,
                        Reason *why) {
    const Problem *problem = &request->problem;
    // They take one k at a time, whatever the tile says.
    const Tile tile = tile_or((Tile){request->tile.m, request->tile.n, 1}, (Tile){32, 32, 1});
    if (!tile_fits_threads(tile, why) || !tiles_fit_grid(problem, tile, why))
        return false;
    plan->tile = tile;
    Step *step = plan_tiles(plan, problem, rung, plan->kernel, tile, tile.m * tile.n);
    step_define(step, "ADDS", problem->op == OP_ADD);
    step->block = x_along_rows ? (Dim){tile.m, tile.n, 1} : (Dim){tile.n, tile.m, 1};
    // Each multiply-add waits for two loads.
    plan->seconds = LAUNCH_SECONDS + 10 * problem_flops(problem) /
                                         peak_simt(request->device, type_info(problem->type)->sum);
    return true;
}

static bool plan_naive(const Request *request, Plan *plan, Reason *why) {
    return plan_direct(request, "NAIVE", true, plan, why);
}

static bool plan_coalesced(const Request *request, Plan *plan, Reason *why) {
    return plan_direct(request, "COALESCED", false, plan, why);
}

const Kernel naive_kernel = {.name = "naive",
                             .idea = "one thread per element, uncoalesced",
                             .runs_on = RUNS_ON_GPU,
                             .adds = true,
                             .kinds = ALL_KINDS,
                             .plan = plan_naive,
                             .tiles = thread_tiles};

const Kernel coalesced_kernel = {.name = "coalesced",
                                 .idea = "neighbouring threads read neighbouring addresses",
                                 .runs_on = RUNS_ON_GPU,
                                 .adds = true,
                                 .kinds = ALL_KINDS,
                                 .plan = plan_coalesced,
                                 .tiles = thread_tiles};
