// Plans lib/kernels/skinny.cuh.
#include "lib/plan/kernel.h"
#include "lib/plan/narrow.h"

#define CLUSTER_LIMIT 8
#define GATHER_THREADS 256

static void offer_stages(Search *search, Design design) {
    const int64_t steps =
        CEIL_DIV(CEIL_DIV(search->product.request->problem.k, design.tile.k), design.splits);
    static const int choices[] = {2, 3, 4, 6};
    for (int i = 0; i < COUNT_OF(choices); i++) {
        design.stages = (int)MIN(choices[i], steps);
        narrow_offer(search, design);
        if (choices[i] >= steps)
            break;
    }
}

// K is split to fill the SMs: among a cluster, or else so as to give each SM the same few blocks.
static void offer_splits(Search *search, Design design) {
    const Problem *problem = &search->product.request->problem;
    const Device *device = search->product.request->device;
    const int64_t steps = CEIL_DIV(problem->k, design.tile.k);
    const double tiles = tile_count(problem, design.tile);
    const int asked = request_setting(search->product.request, "SPLITS", 0);
    const bool has_clusters = device->arch >= 90;
    if (asked > 0) {
        design.splits = (int)MIN(asked, steps);
        design.cluster = has_clusters && design.splits <= CLUSTER_LIMIT ? design.splits : 1;
        offer_stages(search, design);
        return;
    }
    offer_stages(search, design);
    int splits = 1;
    while (has_clusters && splits <= MIN(CLUSTER_LIMIT, steps) / 2 &&
           tiles * splits < 4 * device->processors) {
        design.splits = design.cluster = splits *= 2;
        offer_stages(search, design);
    }
    design.cluster = 1;
    for (int per_sm = 1; per_sm <= 4; per_sm *= 2) {
        const int most = (int)MIN(per_sm * device->processors / tiles, (double)steps);
        if (most > splits) {
            design.splits = splits = most;
            offer_stages(search, design);
        }
    }
}

// A window pair of 4 to 48 KB: less is mostly barriers, more is mostly waiting.
static void offer_depths(Search *search, Design design) {
    const Problem *problem = &search->product.request->problem;
    const int bytes = type_bytes(problem->type);
    const int round = narrow_slice(&search->product, &design) * design.ways_k;
    const int64_t per_k = (MIN(design.tile.m, problem->m) + MIN(design.tile.n, problem->n)) * bytes;
    design.tile.k = search->product.request->tile.k;
    if (design.tile.k) {
        offer_splits(search, design);
        return;
    }
    if (design.threads > 64 && design.ways_k > 1 && round >= 2 * problem->k)
        return;
    for (int depth = MAX(round, 32 / bytes); depth * per_k <= 96 << 10; depth *= 2) {
        design.tile.k = (int)MIN(depth, problem->k);
        if (depth >= problem->k || (depth * per_k >= 4 << 10 && depth * per_k <= 48 << 10))
            offer_splits(search, design);
        if (depth >= problem->k)
            break;
    }
}

static void complete_skinny(Search *search, Design design) {
    const int across = design.ways_m * design.ways_n * (design.tensor ? 32 : 1);
    for (design.threads = MAX(across, 64); design.threads <= 256; design.threads *= 2) {
        design.ways_k = design.threads / across;
        offer_depths(search, design);
    }
}

static void add_steps(Plan *plan, const Request *request, const Layout *layout) {
    const Problem *problem = &request->problem;
    const Design *design = &layout->design;
    Step *step = narrow_step(plan, request, layout);
    step_define(step, "STAGES", design->stages);
    if (design->splits == design->cluster) {
        step_bind_problem(step, problem);
        return;
    }
    // Threads share an element of C until each has a few sums to add, or the SMs are full.
    const int64_t elements = problem_elements(problem, OPERAND_C);
    int ways = 1;
    while (ways < 32 && 4 * ways < design->splits &&
           elements * ways < 512L * request->device->processors)
        ways *= 2;
    step_define(step, "GATHER_THREADS", GATHER_THREADS);
    step_define(step, "ELEMENTS", elements);
    step_define(step, "GATHER_WAYS", ways);
    const Address sums =
        plan_workspace(plan, (size_t)elements * design->splits * sum_bytes(problem));
    step_bind_gemm(step, 0, shape_of(problem), operand_address(OPERAND_A),
                   operand_address(OPERAND_B), sums);

    Step *gather = plan_step(plan, problem, "SKINNY", "skinny_gather");
    gather->source = step->source; // one compilation serves both
    gather->grid.x = (unsigned)CEIL_DIV(elements, GATHER_THREADS / ways);
    gather->block.x = GATHER_THREADS;
    gather->dependent_launch = true;
    step_bind_gemm(gather, 0, shape_of(problem), sums, sums, operand_address(OPERAND_C));
}

static bool plan_skinny(const Request *request, Plan *plan, Reason *why) {
    const Problem *problem = &request->problem;
    const Tile tile = request->tile;
    const int chunk = 16 / type_bytes(problem->type);
    if (tile.k < problem->k && tile.k % chunk)
        return refuse(why,
                      "the tile's K must be a multiple of %d, which is 16 bytes, or cover all of K",
                      chunk);
    Search search = {.product = narrow_product(request), .complete = complete_skinny};
    if (!narrow_search(&search, false, why))
        return false;
    add_steps(plan, request, &search.best);
    return true;
}

static int skinny_tiles(const Request *request, Tile *tiles, int limit) {
    (void)request;
    static const Tile table[] = {{16, 16, 0}, {16, 32, 0},  {16, 64, 0},  {16, 128, 0},
                                 {32, 16, 0}, {64, 16, 0},  {128, 16, 0}, {32, 32, 0},
                                 {64, 64, 0}, {128, 128, 0}};
    return copy_tiles(table, COUNT_OF(table), tiles, limit);
}

const Kernel skinny_kernel = {.name = "skinny",
                              .idea = "a small M, N or K at memory speed, K split in a fixed order",
                              .runs_on = RUNS_ON_GPU,
                              .in_auto = true,
                              .plan = plan_skinny,
                              .tiles = skinny_tiles};
