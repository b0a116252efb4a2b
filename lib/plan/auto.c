// `auto`: of the kernels that can run the problem, the one whose cost model predicts the least
// time.
#include "lib/plan/kernel.h"

// Up to this, a side makes `skinny` or `tiny` the likeliest to win.
#define NARROW_SIDE 256

// Products that share B, and whose rows of A and of C follow each other, are one tall product.
static Problem stacked(Problem problem) {
    const Matrix a = problem_matrix(&problem, OPERAND_A), c = problem_matrix(&problem, OPERAND_C);
    if (problem.op == OP_GEMM && problem.storage[OPERAND_B].shared && !a.transposed &&
        a.stride == a.rows * a.ld && c.stride == c.rows * c.ld &&
        problem.m * problem.batch <= SIDE_LIMIT) {
        problem.m *= problem.batch;
        problem.batch = 1;
    }
    return problem;
}

static bool plan_auto(const Request *request, Plan *best, Reason *why) {
    // The likeliest winners come first, since a good plan shortens the others' searches. A refusal
    // gives the reason of the last, which takes any problem.
    static const char *const orders[2][8] = {
        {"wgmma", "split", "mma", "tiny", "skinny", "warp", "add", "coalesced"},
        {"tiny", "skinny", "wgmma", "split", "mma", "warp", "add", "coalesced"}};
    const Problem *problem = &request->problem;
    const char *const *rivals = orders[MIN(MIN(problem->m, problem->n), problem->k) <= NARROW_SIDE];
    PlanSearch search = {.request = *request, .best = best};
    search.request.problem = stacked(request->problem);
    for (int i = 0; i < COUNT_OF(orders[0]); i++) {
        const Kernel *kernel = kernel_named(rivals[i]);
        Plan plan;
        // The plain rung is there for the kinds of product that `warp` lacks.
        const bool is_needed =
            i + 1 < COUNT_OF(orders[0]) || (problem_kinds(problem) && !search.found);
        if (is_needed && kernel_suits(kernel, request->device, request->problem.op) &&
            kernel_plan(kernel, &search.request, &plan, why) &&
            plan.workspace_bytes <= request->workspace_limit)
            search_offer(&search, &plan);
    }
    return search.found;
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
                            .kinds = ALL_KINDS,
                            .plan = plan_auto,
                            .tiles = auto_tiles};
