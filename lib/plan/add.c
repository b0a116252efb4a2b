#include "lib/plan/estimate.h"
#include "lib/plan/grid.h"

#define ADD_THREADS 256

// The least power of two that covers a side, up to what keeps enough bytes in flight.
static int tile_side(const Problem *problem, int64_t side) {
    const int limit = type_bytes(problem->type) < 4 ? 64 : 32;
    int covering = 1;
    while (covering < MIN(side, limit))
        covering *= 2;
    return covering;
}

static Step *plan_stream(const Problem *problem, Plan *plan) {
    int vector = 16 / MAX(type_bytes(problem->type), type_bytes(problem->out));
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        vector = alignment_of(problem->storage[operand].offset | vector, vector);
    plan->tile = (Tile){1, ADD_THREADS * vector, 1};
    Step *step = plan_tiles(plan, problem, "ADD", "add", plan->tile, ADD_THREADS);
    step_define(step, "STREAMS", true);
    step_define(step, "VECTOR", vector);
    step->grid.x = (unsigned)ceil(problem_flops(problem) / plan->tile.n);
    return step;
}

static Step *plan_tile_pairs(const Problem *problem, Tile tile, Plan *plan) {
    plan->tile = tile;
    const int threads = MIN(ROUND_UP(CEIL_DIV(tile.m * tile.n, 4), WARP_THREADS), ADD_THREADS);
    Step *step = plan_tiles(plan, problem, "ADD", "add", tile, threads);
    step_define(step, "STREAMS", false);
    step->shared_bytes = 2 * tile.m * (tile.n | 1) * sum_bytes(problem);
    return step;
}

static bool plan_add(const Request *request, Plan *plan, Reason *why) {
    const Problem *problem = &request->problem;
    const Tile asked = {request->tile.m, request->tile.n, 1};
    const Tile tile =
        tile_or(asked, (Tile){tile_side(problem, problem->m), tile_side(problem, problem->n), 1});
    // A single row or column is stored the same either way.
    const bool transposes =
        (problem->a_transposed || problem->b_transposed) && problem->m > 1 && problem->n > 1;
    bool streams = !transposes && !asked.m && !asked.n;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        streams &= problem_is_dense(problem, operand);
    if (!streams && !tiles_fit_grid(problem, tile, why))
        return false;
    Step *step = streams ? plan_stream(problem, plan) : plan_tile_pairs(problem, tile, plan);
    step->dependent_launch = true;
    plan->seconds = LAUNCH_SECONDS + problem_traffic(problem) / memory_rate(request->device);
    return true;
}

static int add_tiles(const Request *request, Tile *tiles, int limit) {
    (void)request;
    static const Tile table[] = {{16, 16, 1}, {32, 32, 1}, {32, 64, 1}, {64, 64, 1}};
    return copy_tiles(table, COUNT_OF(table), tiles, limit);
}

const Kernel add_kernel = {.name = "add",
                           .idea = "--op add: 16-byte loads, and shared memory to transpose",
                           .runs_on = RUNS_ON_GPU,
                           .adds = true,
                           .only_adds = true,
                           .plan = plan_add,
                           .tiles = add_tiles};
