// Plans lib/kernels/skinny.cuh.
#include "lib/plan/kernel.h"
#include "lib/plan/narrow.h"

#define GATHER_THREADS 256
// Each row of a grouped product reads a whole B, which only a few rows can afford.
#define GROUPED_ROW_LIMIT 256

enum { OPTION_SPLITS, OPTION_DEPTH, OPTION_STAGES, OPTION_THREADS };

// The values of OPTION_SPLITS below this are clusters of 1 to CLUSTER_LIMIT blocks. Those from it
// give each SM 1, 2 or 4 blocks, and leave their sums to a second kernel.
#define FIRST_GATHERED 4

static int log2_of(int64_t number) {
    return 63 - __builtin_clzll(number);
}

// A k-step is a power of two, or all of K. These are logarithms.
typedef struct {
    int least, most;
} Depths;

// Of a pair of windows.
static int bytes_per_k(const Product *product, const Design *design) {
    const Problem *problem = &product->request->problem;
    const int64_t sides = MIN(design->tile.m, problem->m) + MIN(design->tile.n, problem->n);
    return (int)sides * product->streams[OPERAND_A].bytes;
}

// A pair of windows has 4 to 48 KB, or twice that if it holds all of K: less is mostly barriers,
// more is mostly waiting.
static Depths depths_of(const Product *product, const Design *design) {
    const Problem *problem = &product->request->problem;
    const int bytes = product->streams[OPERAND_A].bytes;
    const int per_k = bytes_per_k(product, design);
    const int shortest = log2_of(MAX(design->slice * design->ways_k, 32 / bytes));
    const int all = MAX(log2_of(2 * problem->k - 1), shortest);
    return (Depths){MIN(MAX(shortest, 12 - log2_of(per_k)), all),
                    (int64_t)per_k << all <= 96 << 10 ? all : log2_of(MAX((48 << 10) / per_k, 1))};
}

// Split-K fills the SMs, with at most a block for each of `steps`.
static void choose_splits(const Product *product, int64_t steps, int *option, Design *design) {
    const Device *device = product->request->device;
    const bool has_clusters = device->arch >= 90;
    if (product->asked_splits > 0) {
        *option = 0;
        design->splits = (int)MIN(product->asked_splits, steps);
        design->cluster = has_clusters && design->splits <= CLUSTER_LIMIT ? design->splits : 1;
        return;
    }
    if (*option == 0)
        return;
    const double share =
        device->processors / ((double)design->tiles * (double)product->request->problem.batch);
    int clusters = 0;
    while (has_clusters && 2 << clusters <= MIN(CLUSTER_LIMIT, steps) && 1 << clusters < 4 * share)
        clusters++;
    if (*option >= FIRST_GATHERED) {
        design->splits = (int)MIN(share * (1 << (*option - FIRST_GATHERED)), (double)steps);
        if (design->splits > 1 << clusters)
            return;
    }
    *option = MIN(*option, clusters);
    design->splits = design->cluster = 1 << *option;
}

// OPTION_DEPTH halves the deepest k-step that leaves every block one.
static bool divide_k(const Product *product, Options *options, Design *design) {
    const int64_t k = product->request->problem.k;
    int *option = &options->at[OPTION_DEPTH];
    design->tile.k = product->request->tile.k;
    if (design->tile.k) {
        *option = 0;
        choose_splits(product, CEIL_DIV(k, design->tile.k), &options->at[OPTION_SPLITS], design);
        return true;
    }
    Depths depths = depths_of(product, design);
    choose_splits(product, ((k - 1) >> depths.least) + 1, &options->at[OPTION_SPLITS], design);
    while ((k - 1) >> depths.most < design->splits - 1)
        depths.most--;
    *option = MAX(MIN(*option, depths.most - depths.least), 0);
    design->tile.k = (int)MIN(1L << (depths.most - *option), k);
    return depths.least <= depths.most;
}

// No more than there are k-steps, or than shared memory could hold.
static void choose_stages(const Product *product, int *option, Design *design) {
    static const int stages[] = {2, 3, 4, 6};
    const Request *request = product->request;
    const int64_t steps = CEIL_DIV(CEIL_DIV(request->problem.k, design->tile.k), design->splits);
    const size_t bytes = (size_t)bytes_per_k(product, design) * design->tile.k;
    while (*option > 0 &&
           (stages[*option - 1] >= steps ||
            MIN(stages[*option], steps) * bytes > request->device->shared_bytes_per_block))
        --*option;
    design->stages = (int)MIN(stages[*option], steps);
}

static bool complete_skinny(const Product *product, Options *options, Design *design) {
    const Problem *problem = &product->request->problem;
    const int across = design->ways_m * design->ways_n * (design->tensor ? WARP_THREADS : 1);
    // Workers along K stop once half of them would have nothing to do.
    design->threads = MAX(64 << options->at[OPTION_THREADS], across);
    while (design->threads > MAX(across, 64) &&
           (int64_t)design->threads * design->slice >= 2 * problem->k * across)
        design->threads /= 2;
    options->at[OPTION_THREADS] = log2_of(design->threads / 64);
    design->ways_k = design->threads / across;
    if (!divide_k(product, options, design))
        return false;

    choose_stages(product, &options->at[OPTION_STAGES], design);
    return true;
}

// One large block on an SM, or else several small ones.
static Options first_options(const Product *product, const Design *design, Guess guess,
                             bool small) {
    (void)product, (void)design;
    const int splits = guess.gathers ? FIRST_GATHERED : log2_of(guess.splits);
    return (Options){{[OPTION_SPLITS] = splits + (small && splits),
                      [OPTION_DEPTH] = 1,
                      [OPTION_STAGES] = small ? 0 : 2,
                      [OPTION_THREADS] = 2 - small}};
}

static const Family family = {
    .values = {[OPTION_SPLITS] = FIRST_GATHERED + 3,
               [OPTION_DEPTH] = 5,
               [OPTION_STAGES] = 4,
               [OPTION_THREADS] = 3},
    .doubling = {{[OPTION_SPLITS] = -1, [OPTION_DEPTH] = -1, [OPTION_THREADS] = 1}},
    .shrinking = {{[OPTION_DEPTH] = 1}},
    .shortlist_length = SHORTLIST_LIMIT,
    .effort = 1000,
    .first_options = first_options,
    .complete = complete_skinny};

static void add_steps(Plan *plan, const Request *request, const Layout *layout) {
    const Problem *problem = &request->problem;
    const Design *design = &layout->design;
    Step *step = narrow_step(plan, request, layout);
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

static Problem batch_of_rows(Problem problem) {
    const Matrix a = problem_matrix(&problem, OPERAND_A), c = problem_matrix(&problem, OPERAND_C);
    problem.storage[OPERAND_A] = (Storage){
        .ld = a.ld, .stride = a.transposed ? 1 : a.ld, .offset = problem.storage[OPERAND_A].offset};
    problem.storage[OPERAND_C] =
        (Storage){.ld = c.ld, .stride = c.ld, .offset = problem.storage[OPERAND_C].offset};
    problem.batch = problem.m;
    problem.m = 1;
    return problem;
}

static bool plan_skinny(const Request *asked, Plan *plan, Reason *why) {
    Request planned = *asked;
    if (asked->problem.groups && asked->problem.m > GROUPED_ROW_LIMIT)
        return refuse(why, "skinny takes groups only up to M = %d", GROUPED_ROW_LIMIT);
    if (asked->problem.groups)
        planned.problem = batch_of_rows(asked->problem);
    const Request *request = &planned;
    const Problem *problem = &request->problem;
    const Tile tile = request->tile;
    const int chunk = 16 / type_bytes(problem->type);
    if (tile.k < problem->k && tile.k % chunk)
        return refuse(why,
                      "the tile's K must be a multiple of %d, which is 16 bytes, or cover all of K",
                      chunk);
    const Product product = narrow_product(request);
    Layout layout;
    if (!narrow_search(&product, &family, &layout, why))
        return false;
    add_steps(plan, request, &layout);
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
                              .kinds = KIND_COMPLEX | KIND_GROUPED,
                              .plan = plan_skinny,
                              .tiles = skinny_tiles};
