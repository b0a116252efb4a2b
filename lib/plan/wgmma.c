// `wgmma`: which operands to copy, and whether to compute C or its transpose.
#include "lib/plan/wgmma.h"

int wgmma_tiles(const Kernel *kernel, const Request *request, Tile *tiles, int limit) {
    static const Tile table[] = {
        {128, 256, 0}, {128, 224, 0}, {128, 208, 0}, {128, 192, 0}, {128, 176, 0},
        {128, 160, 0}, {128, 128, 0}, {128, 96, 0},  {128, 64, 0},  {128, 32, 0},
        {192, 192, 0}, {192, 128, 0}, {192, 96, 0},  {256, 160, 0}, {256, 128, 0},
        {256, 96, 0},  {256, 64, 0},  {64, 256, 0},  {64, 128, 0},  {64, 64, 0},
        {64, 32, 0},   {224, 128, 0}, {176, 128, 0}, {160, 128, 0}, {96, 128, 0}};
    int count = 0;
    for (int i = 0; i < COUNT_OF(table) && count < limit; i++) {
        Request with_tile = *request;
        with_tile.tile = table[i];
        Plan plan;
        Reason why;
        if (kernel_plan(kernel, &with_tile, &plan, &why))
            tiles[count++] = plan.tile;
    }
    return count;
}

static bool accepts(Type type) {
    return type != TYPE_F64 && type != TYPE_F32 && type != TYPE_I32;
}

// The tensor cores transpose only 16-bit types. Of the others, the instruction's A can go through
// registers, and whatever is copied anyway is transposed then.
static unsigned needed_transposes(const Problem *problem, unsigned copies, bool transposed) {
    const Operand a = transposed ? OPERAND_B : OPERAND_A;
    // TMA could not start a line at any group's first row.
    const unsigned for_groups = problem->groups ? PACK_A_K_MAJOR : 0;
    if (type_bytes(problem->type) == 2)
        return for_groups;
    if (copies & (transposed ? PACK_B : PACK_A) || line_start_alignment(problem, a, 16) < 16)
        return PACK_K_MAJOR;
    return for_groups | (transposed ? PACK_A_K_MAJOR : PACK_B_K_MAJOR);
}

// TMA reads rows that straddle cache lines at about half speed, so an operand that is read many
// times can be worth packing even where it need not be.
static bool may_gain_by_copies(const Problem *problem, unsigned copies, bool transposed) {
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        const bool is_a = operand == OPERAND_A;
        const int alignment = line_start_alignment(problem, operand, ROW_BYTES);
        const bool across = !is_k_major(problem, operand) && type_bytes(problem->type) != 2;
        const bool gains = alignment >= 16 && (across ? is_a != transposed : alignment < ROW_BYTES);
        if (copies & (is_a ? PACK_A : PACK_B) && !gains)
            return false;
    }
    return true;
}

static bool plan_way(const Request *request, unsigned copies, bool transposed, Plan *plan,
                     Reason *why) {
    const unsigned wishes = copies | needed_transposes(&request->problem, copies, transposed);
    const Scheme scheme = {SCHEME_PLAIN, request->problem.type, 1, 1};
    Product product = product_into_c(request, plan_pack(request, scheme, wishes, plan));
    return (!transposed || product_transpose(&product, why)) &&
           plan_wgmma_step(request, &product, plan, why);
}

static bool plan_wgmma(const Request *request, Plan *best, Reason *why) {
    if (!accepts(request->problem.type))
        return refuse(why, "wgmma has no %s; split builds it from narrower products",
                      type_name(request->problem.type));
    const Plan empty = *best;
    const int asked = request_setting(request, "PACK", -1), all = PACK_A | PACK_B;
    if (asked > all)
        return refuse(why, "PACK is 0 to %d, not %d", all, asked);
    PlanSearch search = {.request = *request, .best = best};
    // A refusal gives the reason of the plainest way, which comes first.
    refuse(why, "SWAP is 0 or 1");
    for (int copies = 0; copies <= all; copies++)
        for (int transposed = 0; transposed <= 1; transposed++) {
            if (!request_allows(request, "SWAP", transposed) ||
                (asked < 0 ? !may_gain_by_copies(&request->problem, copies, transposed)
                           : asked != copies))
                continue;
            Plan plan = empty;
            if (plan_way(&search.request, copies, transposed, &plan, why))
                search_offer(&search, &plan);
            why = NULL;
        }
    return search.found;
}

static int list_tiles(const Request *request, Tile *tiles, int limit) {
    return wgmma_tiles(kernel_named("wgmma"), request, tiles, limit);
}

const Kernel wgmma_kernel = {.name = "wgmma",
                             .idea =
                                 "Hopper: TMA, warp specialisation, persistent blocks, clusters",
                             .runs_on = RUNS_ON_GPU,
                             .first_arch = 90,
                             .last_arch = 90,
                             .kinds = KIND_GROUPED | KIND_SCALED,
                             .plan = plan_wgmma,
                             .tiles = list_tiles};
