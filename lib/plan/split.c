// `split`: pack and scale, multiply the factors, and keep a native kernel ready for data that the
// range guard turns down. docs/split.md gives the method.
#include "lib/kernels/split/parameters.h"
#include "lib/plan/estimate.h"
#include "lib/plan/mma.h"
#include "lib/plan/split_planes.h"
#include "lib/plan/warp.h"

// Below this K, the allowance has no room for halves (docs/split.md).
#define LEAST_HALVES_K 128
// Below this K, a native sum is the more accurate.
#define LEAST_RESIDUES_K 256
// Beyond this, a sum of residue products could pass 2^30.
#define RESIDUE_K_LIMIT 65536
// The rows of a short K vary too much for the guard to pass them with 14 moduli.
#define LEAST_K_FOR_14_MODULI 1024
// A packed row must be within reach of TMA's 32-bit coordinates.
#define PACKED_K_LIMIT 400000000
// From here, blocks that start only to leave at once cost under 1%.
#define LONG_CALL_SECONDS 300e-6
#define LONG_CALL_K 2048
// Below this, combining the 3M method's products costs more than it saves.
#define LEAST_3M_K 512

static Scheme scheme_for(const Problem *problem) {
    if (type_part(problem->type) == TYPE_F32)
        return (Scheme){SCHEME_HALVES, TYPE_F16, 1, 3};
    if (problem->type == TYPE_I32)
        return (Scheme){SCHEME_BYTES, TYPE_U8, 4, 10};
    // The moduli of c128 are smaller, so it takes one more.
    const int moduli = (problem->k * type_parts(problem->type) < LEAST_K_FOR_14_MODULI ? 15 : 14) +
                       type_is_complex(problem->type);
    return (Scheme){SCHEME_RESIDUES, TYPE_I8, moduli, moduli};
}

// -D WGMMA=0 shows on Hopper what other GPUs run.
static bool has_wgmma(const Request *request) {
    return request->device->arch == 90 && request_setting(request, "WGMMA", 1);
}

static bool accepts(const Request *request, Reason *why) {
    const Problem *problem = &request->problem;
    const Type part = type_part(problem->type);
    if (part != TYPE_F32 && part != TYPE_F64 && part != TYPE_I32)
        return refuse(why,
                      "split is for f32, f64, i32, c64 and c128; the tensor cores take %s as it is",
                      type_name(problem->type));
    if (part != TYPE_F32 && !has_wgmma(request))
        return refuse(why,
                      "split needs sm_90 and its wgmma for %s; elsewhere it takes only f32 and c64",
                      type_name(problem->type));
    return true;
}

static bool hands_over(const Problem *problem) {
    const Scheme scheme = scheme_for(problem);
    const int parts = type_parts(problem->type);
    return (scheme.kind == SCHEME_HALVES && problem->k * parts < LEAST_HALVES_K) ||
           (scheme.kind == SCHEME_RESIDUES && problem->k * parts < LEAST_RESIDUES_K) ||
           problem->k >
               (scheme.kind == SCHEME_RESIDUES ? RESIDUE_K_LIMIT : PACKED_K_LIMIT / parts) ||
           (double)problem->batch * fmax(scheme.planes * parts, (double)problem->m) > SIDE_LIMIT ||
           MAX(problem_matrix(problem, OPERAND_A).ld, problem_matrix(problem, OPERAND_C).ld) >
               SIDE_LIMIT / parts;
}

// What the step that multiplies is asked for. To it, c64 is f32 with twice the N and K.
static Request multiplying_request(const Request *request) {
    if (request->problem.type != TYPE_C64)
        return *request;
    Request real = *request;
    const Problem *complex = &request->problem;
    const Storage c = complex->storage[OPERAND_C];
    // The real beta only says what kind it is. Each call sets the true one.
    real.problem =
        (Problem){.type = TYPE_F32,
                  .out = TYPE_F32,
                  .b_transposed = true,
                  .m = complex->m,
                  .n = 2 * complex->n,
                  .k = 2 * complex->k,
                  .batch = complex->batch,
                  .beta = complex->beta_imag != 0 ? -1 : complex->beta,
                  .storage[OPERAND_C] = {2 * c.ld, 2 * c.stride, c.shared, 2 * c.offset}};
    real.tile.n = 2 * MIN(real.tile.n, INT32_MAX / 2);
    real.tile.k = 2 * MIN(real.tile.k, INT32_MAX / 2);
    return real;
}

// A tile of that request, in the user's elements.
static Tile user_tile(const Request *request, Tile tile) {
    return request->problem.type == TYPE_C64 ? (Tile){tile.m, tile.n / 2, tile.k / 2} : tile;
}

// One way to plan the product.
typedef struct {
    unsigned uncut; // 0, PACK_A_UNCUT or PACK_B_UNCUT
    bool three_m;
} Way;

static Product pack_operands(const Request *request, Way way, Plan *plan) {
    const Problem *problem = &request->problem;
    const Scheme scheme =
        way.three_m ? (Scheme){SCHEME_HALVES, TYPE_F16, 3, 3} : scheme_for(problem);
    const Packed packed = plan_pack(request, scheme, PACK_K_MAJOR | way.uncut, plan);
    const Request multiplying = multiplying_request(request);
    return scheme.kind == SCHEME_RESIDUES || way.three_m
               ? product_into_planes(request, packed, plan)
               : product_into_c(&multiplying, packed);
}

static const char *native_kernel(const Problem *problem) {
    return type_part(problem->type) == TYPE_F64 ? "mma" : "warp";
}

// wgmma can cut one f32 operand as it multiplies: A or, for the transposed product, B. Of c64, only
// an A that lies as it would be packed will do.
static bool is_open_way(const Request *request, Way way) {
    const unsigned uncut = way.uncut;
    const Operand operand = uncut == PACK_B_UNCUT ? OPERAND_B : OPERAND_A;
    const Problem *problem = &request->problem;
    if (type_part(problem->type) != TYPE_F32 || !has_wgmma(request))
        return !uncut && !way.three_m;
    if (problem->type == TYPE_C64 && !request_allows(request, "THREE_M", way.three_m))
        return false;
    if (!request_allows(request, "UNCUT", uncut / PACK_A_UNCUT))
        return false;
    if (way.three_m)
        return problem->type == TYPE_C64 && problem->k >= LEAST_3M_K &&
               MAX(problem->n, problem->batch) <= SIDE_LIMIT / 4;
    const bool lies_right =
        problem->type == TYPE_F32 ||
        (operand == OPERAND_A && !problem->a_transposed && !problem->a_conjugated);
    return !uncut || (lies_right && line_start_alignment(problem, operand, 16) == 16);
}

// How many real products of its size make the problem's.
static int real_products_for(const Problem *problem, Way way) {
    if (problem->type == TYPE_C64)
        return way.three_m ? 3 : 4;
    return type_parts(problem->type);
}

// Sets `packed` to the operands as they were packed, before any exchange.
static bool plan_way(const Request *request, Way way, Packed *packed, Plan *plan, Reason *why) {
    Product product = pack_operands(request, way, plan);
    *packed = product.packed;
    if (way.uncut == PACK_B_UNCUT && !product_transpose(&product, why))
        return false;
    plan->products = packed->scheme.products * real_products_for(&request->problem, way);
    plan->product_type = packed->scheme.factor;
    const Request multiplying = way.three_m ? *request : multiplying_request(request);
    if (has_wgmma(request) ? !plan_wgmma_step(&multiplying, &product, plan, why)
                           : !plan_mma_halves(&multiplying, packed, plan, why))
        return false;
    if (way.three_m)
        plan_combine(request, &product, plan);
    else
        plan->tile = user_tile(request, plan->tile);
    if (packed->scheme.kind == SCHEME_RESIDUES && !plan_rebuild(request, &product, plan, why))
        return false;
    for (int i = 0; type_is_complex(request->problem.type) && i < plan->step_count; i++) {
        step_define(&plan->steps[i], "COMPLEX", 1);
        step_define(&plan->steps[i], "THREE_M", way.three_m);
    }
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
    native->tile =
        bytes == 16 ? (Tile){64, 64, 16} : (Tile){128, 128, problem->type == TYPE_C64 ? 8 : 16};
    native->defines = "WARPS=8\nSLICES=1\n";
}

// The tile and the settings are for the emulation, so the native steps choose their own.
static bool plan_fallback(const Request *request, const Packed *packed, Plan *plan, Reason *why) {
    bool (*const add_step)(const Request *, const Gate *, Plan *, Reason *) =
        type_part(request->problem.type) == TYPE_F64 ? plan_mma_fallback : plan_warp_fallback;
    Request native = {
        .problem = request->problem, .device = request->device, .profile = request->profile};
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
    static const Way ways[] = {{0, false}, {PACK_A_UNCUT, false}, {PACK_B_UNCUT, false}, {0, true}};
    const Plan empty = *best;
    PlanSearch search = {.request = *request, .best = best};
    Packed chosen;
    Reason *first_reason = why;
    if (request->problem.type == TYPE_C64)
        refuse(why,
               "THREE_M is 0, or 1 from K = %d; UNCUT is 0, or 1 for an A that is not transposed "
               "and whose rows are multiples of 16 bytes",
               LEAST_3M_K);
    else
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
    const Product product = pack_operands(request, (Way){0}, &(Plan){0});
    const Request multiplying = multiplying_request(request);
    const int count = mma_halves_tiles(&multiplying, &product.packed, tiles, limit);
    for (int i = 0; i < count; i++)
        tiles[i] = user_tile(request, tiles[i]);
    return count;
}

const Kernel split_kernel = {
    .name = "split",
    .idea = "f32, f64, i32 and complex at full accuracy from narrower tensor-core products",
    .runs_on = RUNS_ON_GPU,
    .first_arch = 75,
    .kinds = KIND_COMPLEX,
    .plan = plan_split,
    .tiles = list_tiles};
