#include "lib/plan/pack.h"

#include "lib/kernels/pack/parameters.h"
#include "lib/plan/estimate.h"

#define TMA_ALIGNMENT 16
#define SECTOR_BYTES 32
// A transposing block reads at least this much of each stored row, or memory would be slow.
#define STRIP_BYTES 64

typedef struct {
    bool across;
    bool doubles; // each row is packed as two
    int run;
    int alignment;
    int64_t items; // that are packed or measured
    PackJob job;   // no blocks: the operand is used where it lies
    Factors factors;
} Side;

static bool scales_rows(Scheme scheme) {
    return scheme.kind == SCHEME_HALVES || scheme.kind == SCHEME_RESIDUES;
}

static int ceil_log2(int64_t value) {
    int exponent = 0;
    while (1LL << exponent < value)
        exponent++;
    return exponent;
}

static void lay_out_copy(Scheme scheme, const Problem *problem, Side *side) {
    const int element_bytes = type_bytes(problem->type);
    const int planes =
        scheme.planes *
        (side->doubles || scheme.kind == SCHEME_RESIDUES ? type_parts(problem->type) : 1);
    PackJob *job = &side->job;
    Factors *factors = &side->factors;
    // A plane holds all of each element, or else one f32 or one byte of it.
    const int plane_element_bytes = scheme.planes == 1             ? element_bytes
                                    : scheme.kind == SCHEME_HALVES ? 4
                                                                   : 1;
    const int64_t line = ROUND_UP((int64_t)job->depth * plane_element_bytes, ROW_BYTES);
    const bool planes_in_row = scheme.kind == SCHEME_BYTES || side->doubles;
    job->row_bytes = planes_in_row ? line * planes : line;
    job->plane_bytes = planes_in_row ? line : line * job->rows;
    job->item_bytes = line * planes * job->rows;
    factors->pitch = side->doubles ? line : job->row_bytes;
    factors->alignment = ROW_BYTES;
    factors->items = side->items * (planes_in_row ? 1 : planes);
    factors->item_bytes = factors->items > 1 ? job->row_bytes * job->rows : 0;
    factors->bytes = (double)job->item_bytes * (double)side->items;
    // A plain copy needs no zeros, since TMA supplies those past its end.
    if (scheme.kind == SCHEME_PLAIN)
        return;
    factors->depth = factors->pitch / type_bytes(scheme.factor);
    job->runs = (int)(line / plane_element_bytes / side->run);
}

static void cover_with_blocks(const Request *request, Scheme scheme, Side *side) {
    PackJob *job = &side->job;
    const int element_bytes = type_bytes(request->problem.type);
    const int thread_rows = side->across ? rows_at_once(side->alignment, element_bytes) : 1;
    const int at_once = runs_at_once(side->run, element_bytes, side->across);
    // Where blocks own whole rows, narrower strips are what it takes to keep the SMs busy.
    const bool too_few = (double)side->items * job->rows * element_bytes <
                         2.0 * STRIP_BYTES * request->device->processors;
    const int strip = !scales_rows(scheme) ? 2 * STRIP_BYTES
                      : too_few            ? STRIP_BYTES / 2
                                           : STRIP_BYTES;
    const int strip_slots = MIN(128, strip / (element_bytes * thread_rows));
    const int lane_limit = side->across          ? PACK_THREADS / strip_slots
                           : scales_rows(scheme) ? PACK_THREADS
                                                 : 32;
    job->lanes_log2 = ceil_log2(MIN(lane_limit, CEIL_DIV(job->runs, at_once)));
    // A transposing warp has at least this many rows side by side.
    const int warp_slots =
        MIN(strip_slots, scheme.kind == SCHEME_HALVES ? SECTOR_BYTES / element_bytes : 4);
    const int warp_lanes = side->across ? 32 / warp_slots : 32;
    job->warp_lanes_log2 = MIN(job->lanes_log2, ceil_log2(warp_lanes));
    job->blocks_down = CEIL_DIV(job->rows, (PACK_THREADS >> job->lanes_log2) * thread_rows);
    job->blocks_along = scales_rows(scheme) ? 1 : CEIL_DIV(job->runs, at_once << job->lanes_log2);
    job->blocks = (int)(side->items * job->blocks_down * job->blocks_along);
}

static Side plan_side(const Request *request, Operand operand, Scheme scheme, unsigned wishes,
                      Plan *plan) {
    const Problem *problem = &request->problem;
    const int element_bytes = type_bytes(problem->type);
    const bool is_a = operand == OPERAND_A, k_major = is_k_major(problem, operand);
    const int64_t rows = is_a ? problem->m : problem->n;
    const bool uncut = wishes & (is_a ? PACK_A_UNCUT : PACK_B_UNCUT);
    const bool needs_k_major = wishes & (is_a ? PACK_A_K_MAJOR : PACK_B_K_MAJOR),
               wished = wishes & (is_a ? PACK_A : PACK_B);
    const Matrix matrix = problem_matrix(problem, operand);
    const int64_t items = matrix.stride ? problem_items(problem, operand) : 1;
    const int stretch =
        scheme.kind == SCHEME_HALVES && scheme.planes == 1 ? type_parts(problem->type) : 1;
    // The multiplying kernel wants scales for every item, though they may share a matrix.
    Side side = {.across = needs_k_major && !k_major,
                 .doubles = !is_a && stretch == 2,
                 .run = run_length(scheme.kind, element_bytes, type_is_complex(problem->type)),
                 .alignment = line_alignment(problem, operand, 16),
                 .items = scales_rows(scheme) ? problem->batch : items};
    side.factors =
        (Factors){.base = operand_address(operand),
                  .type = uncut ? TYPE_F32 : scheme.factor,
                  .k_major = k_major || (needs_k_major && !uncut),
                  .uncut = uncut,
                  .rows = is_a ? rows : rows * stretch,
                  .depth = problem->k * stretch,
                  .items = items,
                  .pitch = matrix.ld * element_bytes,
                  .item_bytes = items > 1 ? matrix.stride * element_bytes : 0,
                  .alignment = line_start_alignment(problem, operand, ROW_BYTES),
                  .bytes = (double)rows * (double)problem->k * (double)items * element_bytes};
    if (scheme.kind == SCHEME_PLAIN && !wished && !side.across &&
        side.factors.alignment >= TMA_ALIGNMENT)
        return side;
    // An operand that may stay across K is only padded: its stored rows are what is copied.
    const bool along_k = k_major || needs_k_major;
    side.job.strides = (Strides){(int)matrix.ld, matrix.stride};
    side.job.span = problem_span(problem, operand);
    side.job.rows = (int)(along_k ? rows : problem->k);
    side.job.depth = (int)(along_k ? problem->k : rows);
    side.job.runs = CEIL_DIV(side.job.depth, side.run);
    if (!uncut) {
        lay_out_copy(scheme, problem, &side);
        side.factors.base = plan_workspace(plan, side.job.item_bytes * side.items);
    }
    cover_with_blocks(request, scheme, &side);
    return side;
}

static double side_seconds(const Request *request, Scheme scheme, const Side *side) {
    const PackCosts *fit = &request_profile(request)->pack;
    const PackJob *job = &side->job;
    if (!job->blocks)
        return 0;
    const double items = (double)side->items;
    const double across = !side->across || side->factors.uncut ? 1
                          : scales_rows(scheme)                ? fit->across_twice
                                                               : fit->across;
    const double read = items * job->rows * job->depth * type_bytes(request->problem.type) * across;
    const double bytes = (read + items * (double)job->item_bytes) *
                         (scheme.kind == SCHEME_RESIDUES ? fit->residue_byte : 1);
    const double block_seconds =
        scales_rows(scheme) ? fit->measuring_block_seconds : fit->block_seconds;
    const double in_turn = job->blocks * block_seconds / (2 * request->device->processors);
    return fmax(bytes / memory_rate(request->device),
                fmax(in_turn, bytes / job->blocks / fit->block_rate));
}

Strides factor_strides(const Factors *factors) {
    const int bytes = type_bytes(factors->type);
    return (Strides){(int)(factors->pitch / bytes), factors->item_bytes / bytes};
}

void step_define_scheme(Step *step, Scheme scheme) {
    step_define(step, "SCHEME", scheme.kind);
    if (scheme.kind == SCHEME_RESIDUES)
        step_define(step, "MODULI", scheme.planes);
}

static void add_guard(const Problem *problem, const Side *sides, Packed *packed, Plan *plan) {
    const int bytes = type_bytes(type_part(problem->type));
    const int64_t rows[] = {problem->m, problem->n * (problem->type == TYPE_C64 ? 2 : 1)};
    const int cells_across = (int)CEIL_DIV(rows[OPERAND_B], cell_columns(bytes));
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        Factors *factors = operand == OPERAND_A ? &packed->a : &packed->b;
        const Matrix matrix = problem_matrix(problem, operand);
        const bool k_major = is_k_major(problem, operand);
        factors->guarded = (GuardedOperand){
            .item_step = matrix.stride,
            .row_step = k_major ? (int)matrix.ld : 1,
            .k_step = k_major ? 1 : (int)matrix.ld,
            .rows = (int)rows[operand],
            .conjugated = operand == OPERAND_A ? problem->a_conjugated : problem->b_conjugated,
            .cell_step = operand == OPERAND_A ? cells_across : 1};
        factors->source = operand_address(operand);
        factors->scales = plan_workspace(
            plan, row_scale_bytes(bytes) * (rows[operand] * problem->batch + SCALE_OVERHANG));
        if (packed->scheme.kind == SCHEME_RESIDUES)
            factors->magnitudes =
                plan_workspace(plan, sides[operand].job.plane_bytes * problem->batch);
    }
    packed->depth = (int)problem->k;
    packed->guard_state = plan_workspace(plan, sizeof(GuardState));
    packed->cells_per_item = CEIL_DIV(problem->m, cell_rows(bytes)) * cells_across;
    packed->cells = plan_workspace(plan, packed->cells_per_item * problem->batch);
}

void step_bind_guard(Step *step, size_t offset, const Packed *packed) {
    const Guard guard = {.a = packed->a.guarded,
                         .b = packed->b.guarded,
                         .depth = packed->depth,
                         .cells_per_item = packed->cells_per_item};
    memcpy(step->parameters + offset, &guard, sizeof guard);
    step_bind(step, offset + offsetof(Guard, a.elements), packed->a.source);
    step_bind(step, offset + offsetof(Guard, a.scales), packed->a.scales);
    step_bind(step, offset + offsetof(Guard, b.elements), packed->b.source);
    step_bind(step, offset + offsetof(Guard, b.scales), packed->b.scales);
    step_bind(step, offset + offsetof(Guard, state), packed->guard_state);
    step_bind(step, offset + offsetof(Guard, cells), packed->cells);
}

static Factors magnitudes_of(Factors factors, int64_t batch) {
    factors.base = factors.magnitudes;
    factors.type = TYPE_U8;
    factors.bytes *= (double)batch / (double)factors.items;
    factors.items = batch;
    factors.item_bytes = batch > 1 ? factors.item_bytes : 0;
    return factors;
}

Packed packed_magnitudes(const Packed *packed, int64_t batch) {
    Packed magnitudes = *packed;
    magnitudes.scheme = (Scheme){SCHEME_MAGNITUDES, TYPE_U8, 1, 1};
    magnitudes.a = magnitudes_of(packed->a, batch);
    magnitudes.b = magnitudes_of(packed->b, batch);
    return magnitudes;
}

Packed plan_pack(const Request *request, Scheme scheme, unsigned wishes, Plan *plan) {
    const Problem *problem = &request->problem;
    const Side sides[] = {plan_side(request, OPERAND_A, scheme, wishes, plan),
                          plan_side(request, OPERAND_B, scheme, wishes, plan)};
    Packed packed = {.scheme = scheme,
                     .a = sides[0].factors,
                     .b = sides[1].factors,
                     .in_place = !sides[0].job.blocks && !sides[1].job.blocks,
                     .guarded = scales_rows(scheme)};
    if (packed.in_place)
        return packed;
    if (packed.guarded)
        add_guard(problem, sides, &packed, plan);

    // Layouts reach the kernel as ACROSS alone, and C not at all, so that few versions are
    // compiled.
    const Problem types = {.type = problem->type,
                           .out = type_info(problem->type)->out,
                           .a_conjugated = problem->a_conjugated,
                           .b_conjugated = problem->b_conjugated};
    Step *step = plan_step(plan, &types, "PACK", "pack");
    step_define_scheme(step, scheme);
    const PackParameters parameters = {.a = sides[0].job, .b = sides[1].job};
    step_set_parameters(step, &parameters, sizeof parameters);
    for (int i = 0; i < COUNT_OF(sides); i++) {
        step_define(step, i ? "B_ACROSS" : "A_ACROSS", sides[i].across);
        step_define(step, i ? "B_ALIGNMENT" : "A_ALIGNMENT",
                    sides[i].across ? MIN(sides[i].alignment, 4) : sides[i].alignment);
        const size_t job = i ? offsetof(PackParameters, b) : offsetof(PackParameters, a);
        step_bind(step, job + offsetof(PackJob, from), operand_address((Operand)i));
        step_bind(step, job + offsetof(PackJob, to), sides[i].factors.base);
        step_bind(step, job + offsetof(PackJob, magnitudes),
                  i ? packed.b.magnitudes : packed.a.magnitudes);
        plan->seconds += side_seconds(request, scheme, &sides[i]);
    }
    step_bind(step, offsetof(PackParameters, counters), plan_counters(plan));
    if (packed.guarded)
        step_bind_guard(step, offsetof(PackParameters, guard), &packed);
    step->grid.x = sides[0].job.blocks + sides[1].job.blocks;
    step->block.x = PACK_THREADS;
    step->dependent_launch = true;
    const PackCosts *fit = &request_profile(request)->pack;
    plan->seconds += packed.guarded ? fit->guarded_launch_seconds : fit->launch_seconds;
    return packed;
}
