#include "plan/kernel.h"
#include "plan/wgmma_design.h"

// How many elements of K a block holds.
static int block_depth(Scheme scheme) {
    return ROW_BYTES / type_bytes(scheme.factor) / (scheme.kind == SCHEME_HALVES ? 2 : 1);
}

// Each of the `parts` blocks that share a tile loads its part of every box. A second map serves
// the last rows.
static TensorMap pass_factors(Step *step, Factors factors, Type factor, int tile_rows, int parts) {
    const Type type = factors.uncut ? TYPE_F32 : factor;
    const uint32_t line = ROW_BYTES / type_bytes(type);
    const uint32_t lines = (factors.k_major ? (uint32_t)tile_rows : line) / parts;
    TensorMap map = {.base = factors.base,
                     .type = type,
                     .rank = 3,
                     .size = {factors.k_major ? factors.depth : factors.rows,
                              factors.k_major ? factors.rows : factors.depth, factors.items},
                     .stride_bytes = {factors.pitch, factors.item_bytes},
                     .box = {line, lines, 1},
                     .swizzle_bytes = ROW_BYTES};
    step_pass_tensor_map(step, map);
    map.box[1] = (factors.rows - 1) % lines + 1;
    step_pass_tensor_map(step, map);
    return map;
}

static TensorMap map_c(const Product *product, const Design *design) {
    const Problem *problem = &product->problem;
    // As tf32, TMA would round it.
    const Type type = problem->out == TYPE_TF32 ? TYPE_F32 : problem->out;
    const int line = product->transposed ? WARP_ROWS * type_bytes(type) : design->chunk_width;
    const int64_t rows = stored_c_rows(product);
    return (TensorMap){
        .base = product->c,
        .type = type,
        .rank = 3,
        .size = {product->transposed ? problem->m : problem->n, rows, problem->batch},
        .stride_bytes = {product->c_pitch, product->c_pitch * rows},
        .box = {line / type_bytes(type), WARP_ROWS * design->chunk_width / line, 1},
        .swizzle_bytes = line > 16 ? line : 0};
}

static void define_design(Step *step, const Product *product, const Design *design) {
    TEXT_APPEND(step->source.macros, " FACTOR_TYPE=%s", type_name(product->packed.scheme.factor));
    step_define_scheme(step, product->packed.scheme);
    step_define(step, "TILE_M", design->tile_m);
    step_define(step, "TILE_N", design->tile_n);
    step_define(step, "STAGES", design->stages);
    step_define(step, "CLUSTER_M", design->cluster_m);
    step_define(step, "CLUSTER_N", design->cluster_n);
    step_define(step, "SHORT_SUM_BLOCKS", design->short_sum_blocks);
    step_define(step, "SHARES_TILES", design->order.share > 0);
    step_define(step, "CHUNK_WIDTH", design->chunk_width);
    step_define(step, "CHUNK_BUFFERS", design->chunk_buffers);
    step_define(step, "HELD_CHUNKS", design->held_chunks);
    step_define(step, "A_UNCUT", product->packed.a.uncut);
    step_define(step, "C_TRANSPOSED", product->transposed);
    step_define(step, "GATED", product->packed.guarded);
}

bool plan_wgmma_step(const Request *request, const Product *product, Plan *plan, Reason *why) {
    const Packed *packed = &product->packed;
    const int depth = block_depth(packed->scheme);
    if (request->tile.k && request->tile.k != depth)
        return refuse(why, "the tile's K is always %d here, not %d", depth, request->tile.k);
    Design design;
    if (!design_choose(request, product, &design, why))
        return false;
    plan->tile = orient_tile(product, (Tile){design.tile_m, design.tile_n, depth});
    plan->seconds += design.seconds;

    Problem problem = product->problem;
    problem.a_transposed = !packed->a.k_major;
    problem.b_transposed = packed->b.k_major;
    const int c_alignment = alignment_of(product->c_pitch, 16);
    Step *step = plan_step(plan, &problem, "WGMMA", "wgmma_gemm");
    define_design(step, product, &design);
    step_define(step, "C_ALIGNMENT", c_alignment);
    step_define(step, "PREFETCH_BLOCKS",
                request_setting(request, "PREFETCH_BLOCKS", packed->in_place ? 4 : 0));
    const bool staggers = design.consumer_warps == 8 && !design.short_sum_blocks;
    step_define(
        step, "LEAD_BLOCKS",
        staggers ? MAX(0, MIN(design.stages - 1, request_setting(request, "LEAD_BLOCKS", 3))) : 0);
    step->cluster = design.cluster_m * design.cluster_n;
    step->grid.x = design.clusters * step->cluster;
    step->block.x = (design.consumer_warps + 4U) * 32;
    step->shared_bytes = design.shared_bytes;
    step->starts_early = true;

    const size_t partial_bytes =
        design.order.share ? sizeof(float) * step->grid.x * design.tile_m * design.tile_n : 0;
    const TensorMap a =
        pass_factors(step, packed->a, packed->scheme.factor, design.tile_m, design.cluster_n);
    pass_factors(step, packed->b, packed->scheme.factor, design.tile_n, design.cluster_m);
    // A misaligned C can have no map, and needs none.
    step_pass_tensor_map(step, c_alignment == 16 ? map_c(product, &design) : a);
    step_pass_address(step, product->c);
    step_pass_shape(step, &problem);
    step_pass(step, &design.order, sizeof design.order);
    step_pass_address(step, plan_counters(plan));
    step_pass_address(step, plan_workspace(plan, partial_bytes));
    step_pass_address(step, packed->a.scales);
    step_pass_address(step, packed->b.scales);
    step_pass_address(step, packed->fallback);
    return true;
}

Product product_into_c(const Problem *problem, Packed packed) {
    return (Product){*problem, packed, {BUFFER_C, 0}, problem->n * type_bytes(problem->out), false};
}

bool product_transpose(Product *product, Reason *why) {
    const Product plain = *product;
    product->problem.m = plain.problem.n;
    product->problem.n = plain.problem.m;
    product->packed.a = plain.packed.b;
    product->packed.b = plain.packed.a;
    product->transposed = true;
    return (product->c_pitch % 16 == 0 &&
            (has_a_in_registers(product) ||
             (type_bytes(product->problem.out) == 2 && product->problem.beta == 0))) ||
           refuse(why, "wgmma cannot store this C transposed");
}

int wgmma_tiles(const Request *request, const Product *product, Tile *tiles, int limit) {
    static const Tile table[] = {
        {128, 256, 0}, {128, 224, 0}, {128, 208, 0}, {128, 192, 0}, {128, 176, 0}, {128, 160, 0},
        {128, 128, 0}, {128, 96, 0},  {128, 64, 0},  {128, 32, 0},  {192, 192, 0}, {192, 128, 0},
        {192, 96, 0},  {256, 160, 0}, {256, 128, 0}, {256, 96, 0},  {256, 64, 0},  {64, 256, 0},
        {64, 128, 0},  {64, 64, 0},   {64, 32, 0}};
    int count = 0;
    for (int i = 0; i < COUNT_OF(table) && count < limit; i++) {
        Request with_tile = *request;
        with_tile.tile = table[i];
        Design design;
        Reason why;
        if (design_choose(&with_tile, product, &design, &why))
            tiles[count++] = (Tile){table[i].m, table[i].n, block_depth(product->packed.scheme)};
    }
    return count;
}

static bool accepts(Type type) {
    return type != TYPE_F64 && type != TYPE_F32 && type != TYPE_I32;
}

static Product pack_plain(const Request *request, unsigned wishes, Plan *plan) {
    const Scheme scheme = {SCHEME_PLAIN, request->problem.type, 1, 1};
    return product_into_c(&request->problem, plan_pack(request, scheme, wishes, plan));
}

// The tensor cores transpose only 16-bit types. Of the others, the instruction's A can go through
// registers, and whatever is copied anyway is transposed then.
static unsigned needed_transposes(const Problem *problem, unsigned copies, bool transposed) {
    const Operand a = transposed ? OPERAND_B : OPERAND_A;
    if (type_bytes(problem->type) == 2)
        return 0;
    if (copies & (transposed ? PACK_B : PACK_A) || row_alignment(problem, a) < 16)
        return PACK_K_MAJOR;
    return transposed ? PACK_A_K_MAJOR : PACK_B_K_MAJOR;
}

// TMA reads rows that straddle cache lines at about half speed, so an operand that is read many
// times can be worth packing even where it need not be.
static bool may_gain_by_copies(const Problem *problem, unsigned copies, bool transposed) {
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        const bool k_major = is_k_major(problem, operand), is_a = operand == OPERAND_A;
        const int64_t length = k_major ? problem->k : is_a ? problem->m : problem->n;
        const int alignment = alignment_of(length * type_bytes(problem->type), ROW_BYTES);
        const bool across = !k_major && type_bytes(problem->type) != 2;
        const bool gains = alignment >= 16 && (across ? is_a != transposed : alignment < ROW_BYTES);
        if (copies & (is_a ? PACK_A : PACK_B) && !gains)
            return false;
    }
    return true;
}

static bool plan_way(const Request *request, unsigned copies, bool transposed, Plan *plan,
                     Reason *why) {
    const unsigned wishes = copies | needed_transposes(&request->problem, copies, transposed);
    Product product = pack_plain(request, wishes, plan);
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
    bool found = false;
    refuse(why, "SWAP is 0 or 1");
    // The plain way comes last, so that a refusal gives its reason.
    for (int transposed = 1; transposed >= 0; transposed--)
        for (int copies = 0; copies <= all; copies++) {
            Plan plan = empty;
            if (!request_allows(request, "SWAP", transposed) ||
                (asked < 0 ? !may_gain_by_copies(&request->problem, copies, transposed)
                           : asked != copies) ||
                !plan_way(request, copies, transposed, &plan, why))
                continue;
            if (!found || plan_beats(request, &plan, best))
                *best = plan;
            found = true;
        }
    return found;
}

static int list_tiles(const Request *request, Tile *tiles, int limit) {
    if (!accepts(request->problem.type))
        return 0;
    const Product product =
        pack_plain(request, needed_transposes(&request->problem, PACK_A, false), &(Plan){0});
    return wgmma_tiles(request, &product, tiles, limit);
}

const Kernel wgmma_kernel = {.name = "wgmma",
                             .idea =
                                 "Hopper: TMA, warp specialisation, persistent blocks, clusters",
                             .runs_on = RUNS_ON_GPU,
                             .first_arch = 90,
                             .last_arch = 90,
                             .in_auto = true,
                             .plan = plan_wgmma,
                             .tiles = list_tiles};
