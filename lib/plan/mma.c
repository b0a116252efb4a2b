#include "lib/plan/mma.h"

#include "lib/plan/pipeline.h"

// Below this K, the 3M method is less accurate than four products, and hardly quicker.
#define LEAST_3M_K 64
// In real products, with its sums of parts. Measured on an H100.
#define COST_OF_3M 3.6

static const Tile mma_tiles[] = {
    {128, 256, 0}, {256, 128, 0}, {128, 128, 0}, {128, 64, 0}, {64, 128, 0}, {96, 64, 0},
    {64, 96, 0},   {64, 64, 0},   {48, 64, 0},   {64, 48, 0},  {128, 32, 0}, {32, 128, 0},
    {64, 32, 0},   {32, 64, 0},   {32, 32, 0},   {64, 16, 0},  {16, 64, 0},  {16, 16, 0}};

// With a side of 48, c128 would spill its sums, or have one block of many small warps on an SM.
static const Tile c128_tiles[] = {{64, 64, 0}, {128, 32, 0}, {32, 128, 0}, {64, 32, 0}, {32, 64, 0},
                                  {32, 32, 0}, {64, 16, 0},  {16, 64, 0},  {16, 16, 0}};

// Where mma.sync has no e4m3 unit it converts to f16, and from Hopper on it reaches only part of
// the tensor cores' rate.
static double mma_rate(const Device *device, Type type) {
    const bool converts = type == TYPE_E4M3 && device->arch != 89 && device->arch < 120;
    const bool partial = type_part(type) != TYPE_F64 && device->arch >= 90 && device->arch < 120;
    return tensor_rate(device, converts ? TYPE_F16 : type) * (partial ? 0.5 : 1);
}

static Core tensor_core(const Request *request) {
    const Problem *problem = &request->problem;
    const Type type = problem->type;
    const int step_bytes = MAX(32, 8 * type_bytes(type));
    const bool three_m =
        type == TYPE_C128 && request_setting(request, "THREE_M", problem->k >= LEAST_3M_K);
    return (Core){.rung = three_m ? "MMA_3M" : "MMA",
                  .extra_sum_bytes = three_m                             ? sizeof(double)
                                     : problem->scaling == SCALING_BLOCK ? sizeof(float)
                                                                         : 0,
                  .combining_adds = three_m ? 3 : 0,
                  .name = "mma",
                  .unit = {16, 16, 2 * step_bytes / type_bytes(type)},
                  .stage_limit = request->device->arch >= 80 ? 4 : 2,
                  .step_bytes = step_bytes,
                  .tiles = type == TYPE_C128 ? c128_tiles : mma_tiles,
                  .tile_count = type == TYPE_C128 ? COUNT_OF(c128_tiles) : COUNT_OF(mma_tiles),
                  .usual_k = MAX(128, 2 * step_bytes) / type_bytes(type), // a line of the cache
                  .is_tensor = true,
                  .a = stored_in_place(problem, OPERAND_A, true),
                  .b = stored_in_place(problem, OPERAND_B, true),
                  .rate = mma_rate(request->device, type) /
                          (three_m ? COST_OF_3M : real_products(problem))};
}

static bool accepts_type(const Device *device, Type type, Reason *why) {
    if (type_part(type) == TYPE_F32 || type == TYPE_I32)
        return refuse(why, "tensor cores have no %s; split builds it from narrower products",
                      type_name(type));
    if (device->arch < 80 &&
        (type_part(type) == TYPE_F64 || type == TYPE_TF32 || type == TYPE_BF16))
        return refuse(why, "mma needs sm_80 or later for %s; this GPU is sm_%d", type_name(type),
                      device->arch);
    return true;
}

static Stored stored_copy(const Factors *factors) {
    const int bytes = type_bytes(factors->type);
    return (Stored){.base = factors->base,
                    .k_major = factors->k_major,
                    .strides = factor_strides(factors),
                    .alignment = MIN(factors->alignment, 32),
                    .is_padded = (factors->k_major ? factors->depth : factors->rows) * bytes % 16};
}

static Core core_on_copies(const Request *request, const Packed *packed) {
    Core core = tensor_core(request);
    core.a = stored_copy(&packed->a);
    core.b = stored_copy(&packed->b);
    return core;
}

// Adds the step and, unless it is gated, its time and tile. NULL where no tile works.
static Step *append_step(Request request, const Core *core, const Gate *gate, Plan *plan,
                         Reason *why) {
    if (!gate)
        request.workspace_limit -= MIN(request.workspace_limit, plan->workspace_bytes);
    Schedule schedule;
    if (!schedule_choose(&request, core, &schedule, why))
        return NULL;
    Step *step = plan_schedule(plan, &request, core, &schedule, gate);
    step_define(step, "PADDED", core->a.is_padded || core->b.is_padded);
    step_define(step, "A_STARTS_MISALIGNED",
                needs_shifting(core, core->a) && core->a.starts_misaligned);
    step_define(step, "B_STARTS_MISALIGNED",
                needs_shifting(core, core->b) && core->b.starts_misaligned);
    if (!gate) {
        plan->tile = schedule.blocking.tile;
        plan->seconds += schedule.seconds;
    }
    return step;
}

// Misaligned rows are read where they lie, or from an aligned copy where that is quicker.
static bool plan_mma(const Request *request, Plan *best, Reason *why) {
    const Type type = request->problem.type;
    if (!accepts_type(request->device, type, why))
        return false;
    Plan direct = *best, copying = *best;
    PlanSearch search = {.request = *request, .best = best};
    const Packed packed = plan_pack(request, (Scheme){SCHEME_PLAIN, type, 1, 1}, 0, &copying);
    const bool may_copy = !packed.in_place && copying.workspace_bytes <= request->workspace_limit;
    const int copies = may_copy ? request_setting(request, "PACK", -1) : 0;
    const Core in_place = tensor_core(request), on_copies = core_on_copies(request, &packed);
    if (copies <= 0 && append_step(search.request, &in_place, NULL, &direct, why))
        search_offer(&search, &direct);
    if (copies && append_step(search.request, &on_copies, NULL, &copying, why))
        search_offer(&search, &copying);
    return search.found;
}

bool plan_mma_fallback(const Request *request, const Gate *gate, Plan *plan, Reason *why) {
    const Core core = tensor_core(request);
    return append_step(*request, &core, gate, plan, why);
}

// The product of the packed halves as the kernel sees it.
static Request halves_request(const Request *request, const Packed *packed) {
    Request halves = *request;
    halves.problem.type = packed->scheme.factor;
    halves.problem.k = packed->a.depth;
    halves.tile.k = MIN(request->tile.k, INT32_MAX / 2) * 2;
    halves.problem.a_transposed = false;
    halves.problem.b_transposed = true;
    return halves;
}

static Core halves_core(const Request *halves, const Packed *packed) {
    Core core = core_on_copies(halves, packed);
    core.rung = "MMA_HALVES";
    core.name = "mma_halves";
    // A step takes both halves of its k, and makes three products of them.
    core.unit.k *= 2;
    core.step_bytes *= 2;
    core.rate *= 2.0 / packed->scheme.products;
    return core;
}

bool plan_mma_halves(const Request *request, const Packed *packed, Plan *plan, Reason *why) {
    const Request halves = halves_request(request, packed);
    const Core core = halves_core(&halves, packed);
    if (halves.tile.k % core.unit.k)
        return refuse(why, "split takes %d of K at a time, which does not divide %d",
                      core.unit.k / 2, request->tile.k);
    Step *step = append_step(halves, &core, NULL, plan, why);
    if (!step)
        return false;
    plan->tile.k /= 2;
    step_bind_guard(step, offsetof(PipelineParameters, guard), packed);
    return true;
}

int mma_halves_tiles(const Request *request, const Packed *packed, Tile *tiles, int limit) {
    const Request halves = halves_request(request, packed);
    const Core core = halves_core(&halves, packed);
    const int count = core_tiles(&halves, &core, tiles, limit);
    for (int i = 0; i < count; i++)
        tiles[i].k /= 2;
    return count;
}

static int list_tiles(const Request *request, Tile *tiles, int limit) {
    const Core core = tensor_core(request);
    return core_tiles(request, &core, tiles, limit);
}

const Kernel mma_kernel = {.name = "mma",
                           .idea = "mma.sync tensor cores, f64 included",
                           .runs_on = RUNS_ON_GPU,
                           .first_arch = 75,
                           .kinds = ALL_KINDS,
                           .plan = plan_mma,
                           .tiles = list_tiles};
