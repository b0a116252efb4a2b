#include "lib/plan/split_planes.h"

#include "lib/plan/estimate.h"
#include "lib/plan/grid.h"

Product product_into_planes(const Request *request, Packed packed, Plan *plan) {
    const Problem *problem = &request->problem;
    const Type type = packed.scheme.kind == SCHEME_HALVES ? TYPE_F32 : packed.scheme.factor;
    const int64_t pitch = ROUND_UP(problem->n * type_bytes(type), ROW_BYTES),
                  ld = pitch / type_bytes(type);
    const Problem planes = {.type = type,
                            .out = type,
                            .m = problem->m,
                            .n = problem->n,
                            .k = problem->k,
                            .batch = packed.a.items};
    const Destination c = {plan_workspace(plan, pitch * problem->m * planes.batch),
                           {(int)ld, ld * problem->m},
                           pitch,
                           32};
    return (Product){planes, packed, c, .fit = &request_profile(request)->wgmma};
}

// Adds a step that makes C from the product's planes.
static Step *plan_from_planes(const Request *request, const Product *product, const char *rung,
                              const char *entry, Plan *plan) {
    const Problem *problem = &request->problem;
    Step *step = plan_step(plan,
                           &(Problem){.type = problem->type,
                                      .out = problem->out,
                                      .beta = problem_reads_c(problem),
                                      .epilogue = problem->epilogue},
                           rung, entry);
    step_define_scheme(step, product->packed.scheme);
    step->dependent_launch = true;
    const RebuildParameters parameters = {.pitch = (int)product->c.line_bytes};
    step_set_parameters(step, &parameters, sizeof parameters);
    step_bind(step, offsetof(RebuildParameters, planes), product->c.base);
    step_bind(step, offsetof(RebuildParameters, c), operand_address(OPERAND_C));
    step_bind_shape(step, offsetof(RebuildParameters, shape), shape_of(problem));
    step_bind_guard(step, offsetof(RebuildParameters, guard), &product->packed);
    return step;
}

void plan_combine(const Request *request, const Product *product, Plan *plan) {
    const Problem *problem = &request->problem;
    const double warps = tile_count(problem, (Tile){COMBINED_ROWS, COMBINED_COLUMNS, 0});
    Step *step = plan_from_planes(request, product, "COMBINE", "combine", plan);
    step->block.x = REBUILD_THREADS;
    step->grid.x = (unsigned)ceil(warps * WARP_THREADS / REBUILD_THREADS);
    const double bytes = warps * COMBINED_ROWS * COMBINED_COLUMNS * sizeof(float) *
                         (problem_reads_c(problem) ? 7 : 5);
    plan->seconds += 2 * LAUNCH_SECONDS + 1.1 * bytes / memory_rate(request->device);
}

bool plan_rebuild(const Request *request, const Product *product, Plan *plan, Reason *why) {
    const Problem *problem = &request->problem;
    // The estimate is for data that needs no bounds, and the tile is that of the residues.
    const Product bounds =
        product_into_planes(request, packed_magnitudes(&product->packed, problem->batch), plan);
    const Tile tile = plan->tile;
    const double seconds = plan->seconds;
    if (!plan_wgmma_step(
            &(Request){.problem = *problem, .device = request->device, .profile = request->profile},
            &bounds, plan, why))
        return false;
    plan->tile = tile;
    plan->seconds = seconds + LAUNCH_SECONDS;

    const int pitch = product->c.strides.ld, threads_in_row = CEIL_DIV(pitch, 4);
    Step *step = plan_from_planes(request, product, "REBUILD", "rebuild", plan);
    step->block.x = MIN(threads_in_row, REBUILD_THREADS);
    step->grid = (Dim){problem->m * problem->batch,
                       MIN(CEIL_DIV(threads_in_row, 2 * REBUILD_THREADS), 1024), 1};
    step_bind(step, offsetof(RebuildParameters, bounds), bounds.c.base);
    const double bytes = (double)pitch * problem->m * problem->batch * type_parts(problem->type) *
                         (product->packed.scheme.planes + sizeof(double));
    plan->seconds += LAUNCH_SECONDS + 1.5 * bytes / memory_rate(request->device);
    return true;
}
