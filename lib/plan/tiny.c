// Plans lib/kernels/tiny.cuh.
#include "lib/plan/kernel.h"
#include "lib/plan/narrow.h"

// Of one matrix each of A, B and C: shared memory must hold them for several blocks.
#define ITEM_BYTES_LIMIT (64 << 10)

static double item_bytes(const Problem *problem) {
    return (double)(problem->m + problem->n) * (double)problem->k * type_bytes(problem->type) +
           (double)(problem->m * problem->n) * type_bytes(problem->out);
}

// Each is a power of two: the workers along K, the items that a team takes, and the threads
// over 64.
enum { OPTION_WAYS_K, OPTION_TURNS, OPTION_THREADS };

static bool complete_tiny(const Product *product, Options *options, Design *design) {
    const Problem *problem = &product->request->problem;
    const int across = design->ways_m * design->ways_n * (design->tensor ? WARP_THREADS : 1);
    const int64_t most_ways = MIN(problem->k / design->slice, 256 / across);
    int *at = options->at;
    while (at[OPTION_WAYS_K] > 0 && 1 << at[OPTION_WAYS_K] > most_ways)
        at[OPTION_WAYS_K]--;
    design->ways_k = 1 << at[OPTION_WAYS_K];
    while (64 << at[OPTION_THREADS] < across * design->ways_k)
        at[OPTION_THREADS]++;
    design->threads = 64 << at[OPTION_THREADS];
    const int teams = design->threads / (across * design->ways_k);
    while (at[OPTION_TURNS] > 0 && teams << (at[OPTION_TURNS] - 1) >= problem->batch)
        at[OPTION_TURNS]--;
    design->items = teams << at[OPTION_TURNS];
    design->tile.k = (int)problem->k;
    return true;
}

// A block of about 8 or 24 KB, unless that leaves SMs idle.
static Options first_options(const Product *product, const Design *design, Guess guess,
                             bool small) {
    const Problem *problem = &product->request->problem;
    (void)guess;
    const double items = MIN((small ? 8 << 10 : 24 << 10) / item_bytes(problem),
                             (double)problem->batch / product->request->device->processors);
    const int across = design->ways_m * design->ways_n * (design->tensor ? WARP_THREADS : 1);
    const int excess = ilogb(MAX(items, 1) * across * 1.5 / (small ? 128 : 256));
    return (Options){{[OPTION_WAYS_K] = MAX(-excess, 0),
                      [OPTION_TURNS] = MAX(MIN(excess - (small && across > 128), 4), 0),
                      [OPTION_THREADS] = 2 - small}};
}

static const Family family = {
    .is_tiny = true,
    .values = {[OPTION_WAYS_K] = 9, [OPTION_TURNS] = 5, [OPTION_THREADS] = 3, 1},
    .doubling = {{[OPTION_THREADS] = 1}},
    .shrinking = {{[OPTION_TURNS] = -1}},
    .shortlist_length = 10,
    .effort = 400,
    .first_options = first_options,
    .complete = complete_tiny};

static bool plan_tiny(const Request *request, Plan *plan, Reason *why) {
    const Problem *problem = &request->problem;
    const Tile tile = request->tile;
    if (item_bytes(problem) > ITEM_BYTES_LIMIT)
        return refuse(why,
                      "tiny keeps whole matrices in shared memory: one A, B and C take %.0f bytes; "
                      "the limit is %d",
                      item_bytes(problem), ITEM_BYTES_LIMIT);
    if ((tile.m && tile.m < problem->m) || (tile.n && tile.n < problem->n) ||
        (tile.k && tile.k < problem->k))
        return refuse(why, "tiny's tile must cover a whole matrix");
    const Product product = narrow_product(request);
    Layout layout;
    if (!narrow_search(&product, &family, &layout, why))
        return false;
    step_bind_problem(narrow_step(plan, request, &layout), problem);
    return true;
}

const Kernel tiny_kernel = {.name = "tiny",
                            .idea = "a batch of small matrices as one stream, many to a block",
                            .runs_on = RUNS_ON_GPU,
                            .kinds = KIND_COMPLEX,
                            .plan = plan_tiny};
