// Plans lib/kernels/tiny.cuh.
#include "lib/plan/kernel.h"
#include "lib/plan/narrow.h"

// Of one matrix each of A, B and C: shared memory must hold them for several blocks.
#define ITEM_BYTES_LIMIT (64 << 10)

static void complete_tiny(Search *search, Design design) {
    const Problem *problem = &search->product.request->problem;
    const int across = design.ways_m * design.ways_n * (design.tensor ? 32 : 1);
    const int slice = narrow_slice(&search->product, &design);
    design.is_tiny = true;
    design.tile.k = (int)problem->k;
    for (design.ways_k = 1; design.ways_k <= MAX(problem->k / slice, 1); design.ways_k *= 2) {
        const int team = across * design.ways_k;
        for (design.threads = MAX(team, 64); design.threads <= 256; design.threads *= 2) {
            const int teams = design.threads / team;
            for (design.items = teams; design.items <= 16 * teams; design.items *= 2) {
                narrow_offer(search, design);
                if (design.items >= problem->batch)
                    break;
            }
        }
    }
}

static bool plan_tiny(const Request *request, Plan *plan, Reason *why) {
    const Problem *problem = &request->problem;
    const Tile tile = request->tile;
    const double item_bytes =
        (double)(problem->m + problem->n) * (double)problem->k * type_bytes(problem->type) +
        (double)(problem->m * problem->n) * type_bytes(problem->out);
    if (item_bytes > ITEM_BYTES_LIMIT)
        return refuse(why,
                      "tiny keeps whole matrices in shared memory: one A, B and C take %.0f bytes; "
                      "the limit is %d",
                      item_bytes, ITEM_BYTES_LIMIT);
    if ((tile.m && tile.m < problem->m) || (tile.n && tile.n < problem->n) ||
        (tile.k && tile.k < problem->k))
        return refuse(why, "tiny's tile must cover a whole matrix");
    Search search = {.product = narrow_product(request), .complete = complete_tiny};
    if (!narrow_search(&search, true, why))
        return false;
    step_bind_problem(narrow_step(plan, request, &search.best), problem);
    return true;
}

const Kernel tiny_kernel = {.name = "tiny",
                            .idea = "a batch of small matrices as one stream, many to a block",
                            .runs_on = RUNS_ON_GPU,
                            .in_auto = true,
                            .plan = plan_tiny};
