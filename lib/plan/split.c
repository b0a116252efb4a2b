// `split`: pack and scale, multiply the factors, and keep a native kernel ready for data that the
// range guard turns down. docs/split.md gives the method.
#include "lib/kernels/split/parameters.h"
#include "lib/plan/estimate.h"
#include "lib/plan/kernel.h"
#include "lib/plan/mma.h"
#include "lib/plan/warp.h"
#include "lib/plan/wgmma.h"

// Below this K, a native sum is the more accurate.
#define LEAST_REAL_K 256
// Beyond this, a sum of residue products could pass 2^30.
#define RESIDUE_K_LIMIT 65536
// The rows of a short K vary too much for the guard to pass them with 14 moduli.
#define LEAST_K_FOR_14_MODULI 1024
// A packed row must be within reach of TMA's 32-bit coordinates.
#define PACKED_K_LIMIT 400000000
// From here, blocks that start only to leave at once cost under 1%.
#define LONG_CALL_SECONDS 300e-6
#define LONG_CALL_K 2048
#define REBUILD_THREADS 256

static Scheme scheme_for(const Problem *problem) {
    if (problem->type == TYPE_F32)
        return (Scheme){SCHEME_HALVES, TYPE_F16, 1, 3};
    if (problem->type == TYPE_I32)
        return (Scheme){SCHEME_BYTES, TYPE_U8, 4, 10};
    const int moduli = problem->k < LEAST_K_FOR_14_MODULI ? 15 : 14;
    return (Scheme){SCHEME_RESIDUES, TYPE_I8, moduli, moduli};
}

// -D WGMMA=0 shows on Hopper what other GPUs run.
static bool has_wgmma(const Request *request) {
    return request->device->arch == 90 && request_setting(request, "WGMMA", 1);
}

static bool accepts(const Request *request, Reason *why) {
    const Problem *problem = &request->problem;
    if (problem->type != TYPE_F32 && problem->type != TYPE_F64 && problem->type != TYPE_I32)
        return refuse(why, "split is for f32, f64 and i32; the tensor cores take %s as it is",
                      type_name(problem->type));
    if (problem->type != TYPE_F32 && !has_wgmma(request))
        return refuse(why, "split needs sm_90 and its wgmma for %s; elsewhere it takes only f32",
                      type_name(problem->type));
    return true;
}

static bool hands_over(const Problem *problem) {
    const Scheme scheme = scheme_for(problem);
    return (problem->type != TYPE_I32 && problem->k < LEAST_REAL_K) ||
           problem->k > (problem->type == TYPE_F64 ? RESIDUE_K_LIMIT : PACKED_K_LIMIT) ||
           (double)problem->batch * fmax(scheme.planes, (double)problem->m) > SIDE_LIMIT;
}

// A product of bytes whose results go to the workspace as bytes, a plane for each of its items.
static Product product_into_planes(const Problem *problem, Packed packed, Plan *plan) {
    const int64_t pitch = ROUND_UP(problem->n, ROW_BYTES);
    const Problem planes = {.type = packed.scheme.factor,
                            .out = packed.scheme.factor,
                            .m = problem->m,
                            .n = problem->n,
                            .k = problem->k,
                            .batch = packed.a.items};
    const Destination c = {plan_workspace(plan, pitch * problem->m * planes.batch),
                           {(int)pitch, pitch * problem->m},
                           pitch,
                           32};
    return (Product){planes, packed, c, false, false};
}

static Product pack_operands(const Request *request, unsigned wishes, Plan *plan) {
    const Problem *problem = &request->problem;
    const Packed packed = plan_pack(request, scheme_for(problem), PACK_K_MAJOR | wishes, plan);
    return packed.scheme.kind == SCHEME_RESIDUES ? product_into_planes(problem, packed, plan)
                                                 : product_into_c(request, packed);
}

static bool plan_rebuild(const Request *request, const Product *product, Plan *plan, Reason *why) {
    const Problem *problem = &request->problem;
    // The estimate is for data that needs no bounds, and the tile is that of the residues.
    const Product bounds =
        product_into_planes(problem, packed_magnitudes(&product->packed, problem->batch), plan);
    const Tile tile = plan->tile;
    const double seconds = plan->seconds;
    if (!plan_wgmma_step(&(Request){.problem = *problem, .device = request->device}, &bounds, plan,
                         why))
        return false;
    plan->tile = tile;
    plan->seconds = seconds + LAUNCH_SECONDS;

    const int pitch = product->c.strides.ld, threads_in_row = CEIL_DIV(pitch, 4);
    Step *step = plan_step(plan,
                           &(Problem){.type = TYPE_F64,
                                      .out = TYPE_F64,
                                      .beta = problem->beta,
                                      .epilogue = problem->epilogue},
                           "REBUILD", "rebuild");
    step_define_scheme(step, product->packed.scheme);
    step->block.x = MIN(threads_in_row, REBUILD_THREADS);
    step->grid = (Dim){problem->m * problem->batch,
                       MIN(CEIL_DIV(threads_in_row, 2 * REBUILD_THREADS), 1024), 1};
    step->dependent_launch = true;
    const RebuildParameters parameters = {.pitch = pitch};
    step_set_parameters(step, &parameters, sizeof parameters);
    step_bind(step, offsetof(RebuildParameters, planes), product->c.base);
    step_bind(step, offsetof(RebuildParameters, c), operand_address(OPERAND_C));
    step_bind_shape(step, offsetof(RebuildParameters, shape), shape_of(problem));
    step_bind(step, offsetof(RebuildParameters, bounds), bounds.c.base);
    step_bind_guard(step, offsetof(RebuildParameters, guard), &product->packed);
    const double bytes = (double)pitch * problem->m * problem->batch *
                         (product->packed.scheme.planes + sizeof(double));
    plan->seconds += LAUNCH_SECONDS + 1.5 * bytes / memory_rate(request->device);
    return true;
}

static const char *native_kernel(const Problem *problem) {
    return problem->type == TYPE_F64 ? "mma" : "warp";
}

// wgmma can cut one f32 operand as it multiplies: A or, for the transposed product, B.
static bool is_open_way(const Request *request, unsigned uncut) {
    const Operand operand = uncut == PACK_B_UNCUT ? OPERAND_B : OPERAND_A;
    if (request->problem.type != TYPE_F32 || !has_wgmma(request))
        return !uncut;
    return request_allows(request, "UNCUT", uncut / PACK_A_UNCUT) &&
           (!uncut || line_start_alignment(&request->problem, operand, 16) == 16);
}

// Sets `packed` to the operands as they were packed, before any exchange.
static bool plan_way(const Request *request, unsigned uncut, Packed *packed, Plan *plan,
                     Reason *why) {
    Product product = pack_operands(request, uncut, plan);
    *packed = product.packed;
    if (uncut == PACK_B_UNCUT && !product_transpose(&product, why))
        return false;
    plan->products = packed->scheme.products;
    plan->product_type = packed->scheme.factor;
    if (has_wgmma(request) ? !plan_wgmma_step(request, &product, plan, why)
                           : !plan_mma_halves(request, packed, plan, why))
        return false;
    if (packed->scheme.kind == SCHEME_RESIDUES && !plan_rebuild(request, &product, plan, why))
        return false;
    if (!packed->guarded)
        return true;
    plan->fallback = native_kernel(&request->problem);
    plan->fallback_flag = packed->guard_state;
    plan->fallback_flag.offset += offsetof(GuardState, falls_back);
    plan->seconds += LAUNCH_SECONDS;
    return true;
}

// With ONE_FALLBACK, all problems of a type and layout share a few compiled fallbacks.
static void make_uniform(Request *native) {
    Problem *problem = &native->problem;
    const int bytes = type_bytes(problem->type);
    int alignment = 16;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        alignment = line_alignment(problem, operand, alignment);
    // An offset tells a planner nothing but the alignment.
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        problem->storage[operand].offset = alignment == 16 ? 16 / bytes : 1;
    native->tile = bytes == 16 ? (Tile){64, 64, 16} : (Tile){128, 128, problem->type == TYPE_C64 ? 8 : 16};
    native->defines = "WARPS=8\nSLICES=1\n";
}

// The tile and the settings are for the emulation, so the native steps choose their own.
static bool plan_fallback(const Request *request, const Packed *packed, Plan *plan, Reason *why) {
    bool (*const add_step)(const Request *, const Gate *, Plan *, Reason *) =
        request->problem.type == TYPE_F64 ? plan_mma_fallback : plan_warp_fallback;
    Request native = {.problem = request->problem, .device = request->device};
    if (request_setting(request, "ONE_FALLBACK", 0))
        make_uniform(&native);
    if (plan->seconds < LONG_CALL_SECONDS || request->problem.k < LONG_CALL_K)
        return add_step(&native, &(Gate){packed, DUTY_ALL | DUTY_CELLS}, plan, why);
    // A long call can afford a launch for each duty: the very kernel that would run without
    // `split`, and one whose small tiles finish a few cells soon.
    Request whole = native;
    whole.workspace_limit =
        request->workspace_limit - MIN(request->workspace_limit, plan->workspace_bytes);
    native.tile = (Tile){64, 64, native.tile.k};
    return add_step(&whole, &(Gate){packed, DUTY_ALL}, plan, why) &&
           add_step(&native, &(Gate){packed, DUTY_CELLS}, plan, why);
}

static bool plan_split(const Request *request, Plan *best, Reason *why) {
    if (!accepts(request, why))
        return false;
    if (hands_over(&request->problem))
        return kernel_plan(kernel_named(native_kernel(&request->problem)), request, best, why);
    // A refusal gives the reason of the plainest way, which comes first.
    static const unsigned ways[] = {0, PACK_A_UNCUT, PACK_B_UNCUT};
    const Plan empty = *best;
    PlanSearch search = {.request = *request, .best = best};
    Packed chosen;
    Reason *first_reason = why;
    refuse(why, "UNCUT is 0, 1 for A or 2 for B, whose rows must be multiples of 16 bytes");
    for (int i = 0; i < COUNT_OF(ways); i++) {
        if (!is_open_way(request, ways[i]))
            continue;
        Plan plan = empty;
        Packed packed;
        if (plan_way(&search.request, ways[i], &packed, &plan, first_reason) &&
            search_offer(&search, &plan))
            chosen = packed;
        first_reason = NULL;
    }
    return search.found && (!best->fallback || plan_fallback(request, &chosen, best, why));
}

static int list_tiles(const Request *request, Tile *tiles, int limit) {
    Reason why;
    if (!accepts(request, &why) || hands_over(&request->problem))
        return 0;
    if (has_wgmma(request))
        return wgmma_tiles(kernel_named("split"), request, tiles, limit);
    const Product product = pack_operands(request, 0, &(Plan){0});
    return mma_halves_tiles(request, &product.packed, tiles, limit);
}

const Kernel split_kernel = {
    .name = "split",
    .idea = "f32, f64 and i32 at full accuracy from narrower tensor-core products",
    .runs_on = RUNS_ON_GPU,
    .first_arch = 75,
    .plan = plan_split,
    .tiles = list_tiles};
