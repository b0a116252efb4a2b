// `auto`: of the kernels that can run the problem, the one whose cost model predicts the least
// time.
#include "lib/plan/kernel.h"

static bool plan_auto(const Request *request, Plan *best, Reason *why) {
    bool found = false;
    refuse(why, "no kernel suits this GPU");
    for (int i = kernel_count() - 1; i >= 0; i--) {
        const Kernel *kernel = kernel_at(i);
        Plan plan;
        if (!kernel->in_auto || !kernel_suits(kernel, request->device, request->problem.op) ||
            !kernel_plan(kernel, request, &plan, why) ||
            plan.workspace_bytes > request->workspace_limit)
            continue;
        if (!found || plan.seconds < best->seconds)
            *best = plan;
        found = true;
    }
    return found;
}

static bool is_listed(const Tile *tiles, int count, Tile tile) {
    for (int i = 0; i < count; i++)
        if (tiles[i].m == tile.m && tiles[i].n == tile.n && tiles[i].k == tile.k)
            return true;
    return false;
}

// The tile that it picks by itself, and the others of the kernel that it picks.
static int auto_tiles(const Request *request, Tile *tiles, int limit) {
    Plan plan;
    Reason why;
    if (!plan_auto(request, &plan, &why))
        return 0;
    const Kernel *kernel = kernel_named(plan.kernel);
    int count = kernel->tiles ? kernel->tiles(request, tiles, limit - 1) : 0;
    if (!is_listed(tiles, count, plan.tile))
        tiles[count++] = plan.tile;
    return count;
}

const Kernel auto_kernel = {.name = "auto",
                            .idea = "the best of these for the problem, by a cost model",
                            .runs_on = RUNS_ON_EITHER,
                            .adds = true,
                            .plan = plan_auto,
                            .tiles = auto_tiles};
