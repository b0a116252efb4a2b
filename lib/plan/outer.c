#include "lib/plan/grid.h"

#define THREAD_SIDE_LIMIT 8

// A thread's share of a side: one that leaves about 16 threads along it, or the nearest below that
// divides it.
static int thread_side(int side) {
    int share = MIN(MAX(side / 16, 2), THREAD_SIDE_LIMIT);
    while (side % share)
        share--;
    return share;
}

static bool plan_outer(const Request *request, Plan *plan, Reason *why) {
    const Problem *problem = &request->problem;
    const Tile tile = tile_or(request->tile, (Tile){128, 128, 16});
    if (!tiles_fit_grid(problem, tile, why))
        return false;
    const int thread_m = thread_side(tile.m), thread_n = thread_side(tile.n);
    const int threads = tile.m / thread_m * (tile.n / thread_n);
    if (threads > BLOCK_THREAD_LIMIT)
        return refuse(why, "%dx%d is %d threads of %dx%d elements; the limit is %d", tile.m, tile.n,
                      threads, thread_m, thread_n, BLOCK_THREAD_LIMIT);
    const int bytes = tile.m * tile.n * sum_bytes(problem);
    if (bytes > SM_REGISTER_BYTES / 2)
        return refuse(why, "the sums of %dx%d take %d bytes of registers; the limit is %d", tile.m,
                      tile.n, bytes, SM_REGISTER_BYTES / 2);
    plan->tile = tile;
    Step *step = plan_tiles(plan, problem, "OUTER", "outer", tile, threads);
    const int a_padding = problem->a_transposed ? 0 : 4, b_padding = problem->b_transposed ? 2 : 0;
    step_define(step, "THREAD_M", thread_m);
    step_define(step, "THREAD_N", thread_n);
    step_define(step, "A_PADDING", a_padding);
    step_define(step, "B_PADDING", b_padding);
    step->shared_bytes = tile.k * (tile.m + a_padding + tile.n + b_padding) * sum_bytes(problem);
    return true;
}

static int outer_tiles(const Request *request, Tile *tiles, int limit) {
    (void)request;
    static const Tile table[] = {{32, 32, 16},  {64, 64, 16},   {64, 128, 16},
                                 {128, 128, 8}, {128, 128, 16}, {128, 128, 32}};
    return copy_tiles(table, COUNT_OF(table), tiles, limit);
}

const Kernel outer_kernel = {.name = "outer",
                             .idea = "a register tile per thread, summed as outer products",
                             .runs_on = RUNS_ON_GPU,
                             .plan = plan_outer,
                             .tiles = outer_tiles};
