#include "lib/plan/grid.h"

// Far more than any GPU has room for; it keeps the planners' arithmetic from overflowing.
#define TILE_SIDE_LIMIT 4096

Tile tile_or(Tile asked, Tile otherwise) {
    return (Tile){asked.m ? asked.m : otherwise.m, asked.n ? asked.n : otherwise.n,
                  asked.k ? asked.k : otherwise.k};
}

double tile_count(const Problem *problem, Tile tile) {
    const int64_t per_matrix = CEIL_DIV(problem->m, tile.m) * CEIL_DIV(problem->n, tile.n);
    return (double)per_matrix * (double)problem->batch;
}

int sum_bytes(const Problem *problem) {
    return type_bytes(type_info(problem->type)->sum);
}

bool tiles_fit_grid(const Problem *problem, Tile tile, Reason *why) {
    const int longest = MAX(MAX(tile.m, tile.n), tile.k);
    if (longest > TILE_SIDE_LIMIT)
        return refuse(why, "the tile has a side of %d; the limit is %d", longest, TILE_SIDE_LIMIT);
    if (tile_count(problem, tile) > GRID_BLOCK_LIMIT)
        return refuse(why, "%dx%d tiles take %.0f blocks; the limit is %d", tile.m, tile.n,
                      tile_count(problem, tile), GRID_BLOCK_LIMIT);
    return true;
}

bool tile_fits_threads(Tile tile, Reason *why) {
    const long long threads = (long long)tile.m * tile.n;
    if (threads > BLOCK_THREAD_LIMIT)
        return refuse(why, "%dx%d is %lld threads; the limit is %d", tile.m, tile.n, threads,
                      BLOCK_THREAD_LIMIT);
    return true;
}

Step *plan_tiles(Plan *plan, const Problem *problem, const char *rung, const char *name, Tile tile,
                 int threads) {
    Step *step = plan_step(plan, problem, rung, name);
    step_define_tile(step, tile);
    step_define(step, "THREADS", threads);
    step->grid.x = (unsigned)tile_count(problem, tile);
    step->block.x = threads;
    step_bind_problem(step, problem);
    return step;
}

void step_spread_evenly(Step *step, const Device *device, int64_t share, int resident) {
    if (device->arch >= 90 && share < resident)
        step->shared_bytes = MAX(step->shared_bytes, device->shared_bytes_per_sm / (share + 1));
}

int thread_tiles(const Request *request, Tile *tiles, int limit) {
    (void)request;
    static const Tile table[] = {{4, 4, 0},  {8, 8, 0},  {16, 16, 0},
                                 {8, 32, 0}, {32, 8, 0}, {32, 32, 0}};
    return copy_tiles(table, COUNT_OF(table), tiles, limit);
}
