// The launch of the wgmma kernel, once its design is chosen.
#include "lib/plan/wgmma_design.h"

// How many elements of K a k-step holds.
static int step_depth(Scheme scheme) {
    return ROW_BYTES / type_bytes(scheme.factor) / (scheme.kind == SCHEME_HALVES ? 2 : 1);
}

// Each of the `parts` blocks that share a tile loads its part of every box. A second map serves
// the last rows.
static void bind_factors(Step *step, size_t maps, Factors factors, int tile_rows, int parts,
                         bool ragged) {
    const uint32_t line = line_length(&factors);
    const uint32_t lines =
        ragged ? SLAB_ROWS : (factors.k_major ? (uint32_t)tile_rows : line) / parts;
    TensorMap map = {
        .base = factors.base,
        .type = factors.type,
        .rank = 3,
        .size = {factors.k_major ? factors.depth : factors.rows,
                 factors.k_major ? factors.rows : factors.depth, factors.items},
        .stride_bytes = {factors.pitch, factors.items > 1 ? factors.item_bytes : factors.pitch},
        .box = {line, lines, 1},
        .swizzle_bytes = ROW_BYTES};
    step_bind_tensor_map(step, maps + offsetof(OperandMaps, whole), map);
    map.box[1] = ragged ? WIDTH_STEP : (factors.rows - 1) % lines + 1;
    step_bind_tensor_map(step, maps + offsetof(OperandMaps, edge), map);
}

static TensorMap map_c(const Product *product, const Design *design) {
    const Problem *problem = &product->problem;
    // As tf32, TMA would round it.
    const Type type = problem->out == TYPE_TF32 ? TYPE_F32 : problem->out;
    const int line = chunk_line_bytes(design->chunk_width, type_bytes(type), product->transposed);
    const int64_t rows = stored_c_rows(product),
                  pitch = (int64_t)product->c.strides.ld * type_bytes(type);
    return (TensorMap){
        .base = product->c.base,
        .type = type,
        .rank = 3,
        .size = {product->transposed ? problem->m : problem->n, rows, problem->batch},
        .stride_bytes = {pitch,
                         problem->batch > 1 ? product->c.strides.item * type_bytes(type) : pitch},
        .box = {line / type_bytes(type), WARP_ROWS * design->chunk_width / line, 1},
        .swizzle_bytes = line > 16 ? line : 0};
}

// See TileStore::destination().
static TensorMap map_groups_of_c(TensorMap map) {
    map.size[2] = map.size[1] + 1;
    map.size[1] = map.box[1];
    map.base.offset -= map.box[1] * map.stride_bytes[0];
    return map;
}

static bool has_old_c_map(const Product *product) {
    return product->problem.beta != 0 && product->c.alignment >= 16;
}

static void bind_old_c(Step *step, size_t maps, const Product *product, const Design *design) {
    TensorMap map = map_c(product, design);
    map.box[1] *= old_c_box_rows(design->tile_m, product->transposed) / WARP_ROWS;
    if (design->old_c_stages)
        step_bind_tensor_map(step, maps + offsetof(OldCMaps, chunks), map);
    map.box[0] = product->transposed ? design->tile_m : design->tile_n;
    map.box[1] = OLD_C_LINES;
    map.swizzle_bytes = 0;
    step_bind_tensor_map(step, maps + offsetof(OldCMaps, bands), map);
}

static TileOrder planned_order(const Product *product, const Design *design) {
    TileOrder order = design->order;
    if (product->problem.groups)
        order.share = design->least_share;
    return order;
}

static void define_design(Step *step, const Product *product, const Design *design) {
    TEXT_APPEND(step->source.macros, " FACTOR_TYPE=%s", type_name(product->packed.scheme.factor));
    step_define_scheme(step, product->packed.scheme);
    step_define(step, "TILE_M", design->tile_m);
    step_define(step, "TILE_N", design->tile_n);
    step_define(step, "STAGES", design->stages);
    step_define(step, "CLUSTER_M", design->cluster_m);
    step_define(step, "CLUSTER_N", design->cluster_n);
    step_define(step, "PROMOTION_STEPS", design->promotion_steps);
    step_define(step, "STREAM_K", planned_order(product, design).share > 0);
    step_define(step, "CHUNK_WIDTH", design->chunk_width);
    step_define(step, "CHUNK_BUFFERS", design->chunk_buffers);
    step_define(step, "HELD_CHUNKS", design->held_chunks);
    step_define(step, "PING_PONG", design->ping_pong);
    step_define(step, "ADDS_TO_C", product->adds_to_c);
    step_define(step, "A_UNCUT", product->packed.a.uncut);
    step_define(step, "C_TRANSPOSED", product->transposed);
}

// What is done early, or late, so that it hides behind other work.
static void define_overlaps(const Request *request, Step *step, const Product *product,
                            const Design *design) {
    // Promotion leaves a consumer the least slack where it is alone, or has two slabs.
    const bool is_e4m3 = product->packed.scheme.factor == TYPE_E4M3;
    const bool is_alone = is_e4m3 && design->consumers == 1;
    step_define(
        step, "FETCH_AHEAD",
        !!request_setting(request, "FETCH_AHEAD", is_alone || (is_e4m3 && design->own_slabs == 2)));

    const int old_c = request_setting(request, "OLD_C_STEPS", is_bound_by_old_c(product) ? 0 : 12);
    step_define(step, "OLD_C_STEPS", has_old_c_map(product) ? MAX(0, old_c) : 0);

    // The sizes of groups may still be being written.
    const int prefetch = !product->packed.in_place ? 0 : is_alone ? 12 : 4;
    step_define(step, "PREFETCH_STEPS",
                product->problem.groups ? 0 : request_setting(request, "PREFETCH_STEPS", prefetch));

    // The steps that are held back would keep the old C out of the ring.
    const bool staggers = design->consumers == 2 && !design->ping_pong && !design->promotion_steps;
    const int lead = request_setting(request, "LEAD_STEPS", design->old_c_stages ? 0 : 3);
    step_define(step, "LEAD_STEPS", staggers ? MAX(0, MIN(design->stages - 1, lead)) : 0);
}

#define MEMBER(name) offsetof(WgmmaParameters, name)

static void bind_parameters(Plan *plan, Step *step, const Product *product, const Design *design) {
    const Packed *packed = &product->packed;
    const bool grouped = product->problem.groups;
    const WgmmaParameters parameters = {.order = planned_order(product, design)};
    _Static_assert(sizeof parameters <= STEP_PARAMETER_BYTES, "a step holds them");
    step_set_parameters(step, &parameters, sizeof parameters);
    bind_factors(step, MEMBER(a), packed->a, design->tile_m, design->cluster_n,
                 grouped && !product->transposed);
    bind_factors(step, MEMBER(b), packed->b, design->tile_n, design->cluster_m,
                 grouped && product->transposed);
    if (product->c.alignment >= 16)
        step_bind_tensor_map(step, MEMBER(c_map),
                             grouped ? map_groups_of_c(map_c(product, design))
                                     : map_c(product, design));
    if (has_old_c_map(product))
        bind_old_c(step, MEMBER(old_c), product, design);
    step_bind(step, MEMBER(c), product->c.base);
    // The scales lie as the user has them, whichever operand comes first.
    Problem plain = product->problem;
    plain.m = stored_c_rows(product);
    plain.n = product->transposed ? product->problem.m : product->problem.n;
    Shape shape = shape_of(&plain);
    shape.m = (int)product->problem.m;
    shape.n = (int)product->problem.n;
    shape.a = factor_strides(&packed->a);
    shape.b = factor_strides(&packed->b);
    shape.c = product->c.strides;
    step_bind_shape(step, MEMBER(shape), shape);
    if (parameters.order.share || grouped)
        step_bind(step, MEMBER(counters), plan_counters(plan));
    if (parameters.order.share) {
        step_bind(
            step, MEMBER(partials),
            plan_workspace(plan, sizeof(float) * step->grid.x * design->tile_m * design->tile_n));
    }
    if (packed->guarded)
        step_bind_guard(step, MEMBER(guard), packed);
}

bool plan_wgmma_step(const Request *request, const Product *product, Plan *plan, Reason *why) {
    const Packed *packed = &product->packed;
    const int depth = step_depth(packed->scheme);
    if (request->tile.k && request->tile.k != depth)
        return refuse(why, "the tile's K is always %d here, not %d", depth, request->tile.k);
    Design design;
    if (!design_choose(request, product, request_limit(request) - plan->seconds, &design, why))
        return false;
    plan->tile = orient_tile(product, (Tile){design.tile_m, design.tile_n, depth});
    plan->seconds += design.seconds;

    Problem problem = product->problem;
    problem.a_transposed = !packed->a.k_major;
    problem.b_transposed = packed->b.k_major;
    problem.beta = reads_c(product);
    Step *step = plan_step(plan, &problem, "WGMMA", "wgmma_gemm");
    define_design(step, product, &design);
    step_define(step, "C_ALIGNMENT", MIN(product->c.alignment, 16));
    define_overlaps(request, step, product, &design);
    step->cluster = design.cluster_m * design.cluster_n;
    // Groups may turn out to have more tiles than expected.
    step->grid.x =
        step->cluster *
        (problem.groups ? resident_clusters(request->device, (int)step->cluster) : design.clusters);
    step->block.x = block_threads(design.consumers);
    step->shared_bytes = design.shared_bytes;
    step->dependent_launch = true;

    bind_parameters(plan, step, product, &design);
    return true;
}

Product product_into_c(const Request *request, Packed packed) {
    const Problem *problem = &request->problem;
    const Destination c = {operand_address(OPERAND_C), shape_of(problem).c,
                           problem->n * type_bytes(problem->out),
                           line_alignment(problem, OPERAND_C, 32)};
    Product product = {*problem, packed, c, .fit = &request_profile(request)->wgmma};
    // Adding spares the SMs, but for a 32-bit C it costs memory more time than reading does.
    product.adds_to_c =
        problem->beta == 1 && c.alignment >= 16 && !problem->epilogue &&
        request_setting(request, "ADD_TO_C",
                        type_bytes(problem->out) < 4 || steps_per_c_byte(&product) > 4);
    return product;
}

bool product_transpose(Product *product, Reason *why) {
    const Product plain = *product;
    product->problem.m = plain.problem.n;
    product->problem.n = plain.problem.m;
    product->packed.a = plain.packed.b;
    product->packed.b = plain.packed.a;
    product->transposed = true;
    return (product->c.alignment >= 16 &&
            can_transpose_c(has_a_in_registers(product), type_bytes(product->problem.out),
                            product->problem.groups)) ||
           refuse(why, "wgmma cannot store this C transposed");
}
