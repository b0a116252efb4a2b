#include "lib/plan/pipeline.h"

#include "lib/kernels/pipeline/layout.h"
#include "lib/plan/groups.h"

#define THREAD_REGISTER_LIMIT 255
#define WARP_SIDE_LIMIT 128
#define SM_BLOCK_LIMIT 16
#define SHARED_BYTES_RESERVED 1024 // by the driver, for each block
#define SETTING_STAGE_LIMIT 16

double busy_tiles(const Problem *problem, Tile tile) {
    if (!problem->groups)
        return tile_count(problem, tile);
    return ceil(cut_groups(problem->m, problem->groups, tile.m, tile.m).tiles) *
           ceil((double)problem->n / tile.n);
}

double launched_tiles(const Problem *problem, Tile tile) {
    if (!problem->groups)
        return tile_count(problem, tile);
    return group_slots((int)problem->m, problem->groups, tile.m) *
           ceil((double)problem->n / tile.n);
}

Stored stored_in_place(const Problem *problem, Operand operand, bool is_tensor) {
    const Shape shape = shape_of(problem);
    const int whole = line_alignment(problem, operand, 32),
              start = line_start_alignment(problem, operand, 32);
    // `mma` can cut a line's last piece short.
    const bool is_padded = is_tensor && start >= 16 && whole < 16;
    return (Stored){.base = operand_address(operand),
                    .k_major = is_k_major(problem, operand),
                    .strides = operand == OPERAND_A ? shape.a : shape.b,
                    .alignment = is_padded || whole >= 16 ? start : whole,
                    .is_padded = is_padded,
                    .starts_misaligned =
                        problem->storage[operand].offset * type_bytes(problem->type) % 16};
}

bool needs_shifting(const Core *core, Stored operand) {
    return core->is_tensor && lines_need_shifting(operand.alignment);
}

// A thread's sums, two steps' fragments, and its addresses.
static int thread_registers(const Problem *problem, const Core *core, int warp_m, int warp_n) {
    const int bytes = warp_m * warp_n * (sum_bytes(problem) + core->extra_sum_bytes) +
                      2 * (warp_m + warp_n) * core->step_bytes;
    const int scales = problem->scaling == SCALING_BLOCK ? warp_m / 4 + 8 : 0;
    return ROUND_UP(bytes / (4 * WARP_THREADS) + scales + 24, 8);
}

// The largest and squarest part for a warp, which reads the least from shared memory, that still
// gives the block about a multiple of `wanted` warps.
static bool choose_warps(const Problem *problem, const Core *core, int wanted, Blocking *blocking) {
    const Tile tile = blocking->tile;
    double best = 0;
    for (int m = core->unit.m; m <= MIN(tile.m, WARP_SIDE_LIMIT); m += core->unit.m)
        for (int n = core->unit.n; tile.m % m == 0 && n <= MIN(tile.n, WARP_SIDE_LIMIT);
             n += core->unit.n) {
            if (tile.n % n)
                continue;
            const int warps = tile.m / m * (tile.n / n);
            const int registers = thread_registers(problem, core, m, n);
            if (registers > THREAD_REGISTER_LIMIT || warps * WARP_THREADS > BLOCK_THREAD_LIMIT ||
                ROUND_UP(warps, 4) * WARP_THREADS * registers * 4 > SM_REGISTER_BYTES)
                continue;
            const int padded_warps = ROUND_UP(warps, wanted);
            const double merit = (double)m * n / (m + n) * warps / padded_warps;
            // Tall parts measure faster than wide ones on tensor cores, and slower without.
            // The 3M method's do best in the shape of their tile.
            const bool likes_wide = !core->is_tensor || (core->extra_sum_bytes && tile.n > tile.m);
            if (merit < best || (merit == best && likes_wide))
                continue;
            best = merit;
            blocking->warp_m = m;
            blocking->warp_n = n;
            blocking->threads = warps * WARP_THREADS;
        }
    return blocking->threads > 0;
}

// The size of a Feed's Buffers.
static int buffer_bytes(const Problem *problem, const Core *core, Stored operand, int side,
                        const Blocking *blocking) {
    const int k = blocking->tile.k, stages = blocking->stages;
    if (!core->is_tensor)
        return stages * k * simt_line_length(side, operand.k_major) * sum_bytes(problem);
    return tensor_buffer_bytes(stages, operand.k_major ? side : k,
                               (operand.k_major ? k : side) * type_bytes(problem->type),
                               operand.alignment);
}

static int shared_bytes(const Problem *problem, const Core *core, const Blocking *blocking) {
    const int ring = buffer_bytes(problem, core, core->a, blocking->tile.m, blocking) +
                     buffer_bytes(problem, core, core->b, blocking->tile.n, blocking);
    const int slab = SLAB_ROWS * slab_line_length(blocking->warp_n) * sum_bytes(problem);
    return MAX(ring, blocking->threads / WARP_THREADS * slab);
}

static int blocks_by_shared(const Device *device, int bytes) {
    return (int)(device->shared_bytes_per_sm / (bytes + SHARED_BYTES_RESERVED));
}

// As many blocks as the registers allow, if each can have three stages; then what stages fit.
static void choose_stages(const Request *request, const Core *core, Blocking *blocking) {
    const Problem *problem = &request->problem;
    const Device *device = request->device;
    // Shifting misaligned lines takes more.
    const int spare = needs_shifting(core, core->a) || needs_shifting(core, core->b) ? 32 : 0;
    const int registers = MIN(
        MAX(thread_registers(problem, core, blocking->warp_m, blocking->warp_n) + spare, 96), 256);
    // A short K has no use for more than hold all of it. Without tensor cores, one stands empty.
    const int64_t useful = CEIL_DIV(problem->k, blocking->tile.k) + !core->is_tensor;
    const int stage_limit = (int)MIN(core->stage_limit, MAX(useful, 2));
    // Each of an SM's four schedulers has a quarter of them.
    int resident =
        SM_REGISTER_BYTES / (16 * registers * WARP_THREADS) * 4 * WARP_THREADS / blocking->threads;
    resident = MIN(resident, MIN(device->threads_per_sm / blocking->threads, SM_BLOCK_LIMIT));
    blocking->stages = MIN(3, stage_limit);
    resident = MIN(resident, blocks_by_shared(device, shared_bytes(problem, core, blocking)));
    resident = request_setting(request, "RESIDENT_BLOCKS", resident);
    resident = MAX(MIN(resident, device->threads_per_sm / blocking->threads), 1);

    blocking->stages = stage_limit;
    while (blocking->stages > 2 &&
           blocks_by_shared(device, shared_bytes(problem, core, blocking)) < resident)
        blocking->stages--;
    const int stages = request_setting(request, "STAGES", blocking->stages);
    blocking->stages = MIN(MAX(stages, 2), SETTING_STAGE_LIMIT);
    blocking->shared_bytes = shared_bytes(problem, core, blocking);
    blocking->resident = MIN(resident, blocks_by_shared(device, blocking->shared_bytes));
}

bool blocking_for(const Request *request, const Core *core, Tile tile, int warps,
                  Blocking *blocking, Reason *why) {
    const Problem *problem = &request->problem;

    if (!tiles_fit_grid(problem, tile, why))
        return false;
    if (tile.m % core->unit.m || tile.n % core->unit.n)
        return refuse(why, "a warp of %s covers %dx%d at a time, which does not divide %dx%d",
                      core->name, core->unit.m, core->unit.n, tile.m, tile.n);
    if (tile.k % core->unit.k)
        return refuse(why, "%s takes %d of K at a time in %s, which does not divide %d", core->name,
                      core->unit.k, type_name(problem->type), tile.k);
    if (problem->scaling == SCALING_BLOCK && tile.k > SCALE_BLOCK)
        return refuse(why, "block scales change every %d of K, so a tile cannot take %d",
                      SCALE_BLOCK, tile.k);
    if (launched_tiles(problem, tile) > GRID_BLOCK_LIMIT)
        return refuse(why, "the groups may need more %dx%d tiles than a grid holds", tile.m,
                      tile.n);
    *blocking = (Blocking){.tile = tile_or(tile, (Tile){.k = core->usual_k})};
    if (!choose_warps(&request->problem, core, warps, blocking))
        return refuse(why, "%dx%d does not divide among warps so that its sums fit their registers",
                      tile.m, tile.n);
    choose_stages(request, core, blocking);
    if ((size_t)blocking->shared_bytes > request->device->shared_bytes_per_block)
        return refuse(why, "%d stages of %dx%dx%d need %d bytes of shared memory; the limit is %zu",
                      blocking->stages, tile.m, tile.n, blocking->tile.k, blocking->shared_bytes,
                      request->device->shared_bytes_per_block);
    blocking->resident = MAX(blocking->resident, 1);
    return true;
}

int core_tiles(const Request *request, const Core *core, Tile *tiles, int limit) {
    int count = 0;
    for (int i = 0; i < core->tile_count && count < limit; i++) {
        Blocking blocking;
        Reason why;
        if (blocking_for(request, core, core->tiles[i], 4, &blocking, &why))
            tiles[count++] = blocking.tile;
    }
    return count;
}

static void define_blocking(Step *step, const Blocking *blocking) {
    step_define_tile(step, blocking->tile);
    step_define(step, "THREADS", blocking->threads);
    step_define(step, "WARP_M", blocking->warp_m);
    step_define(step, "WARP_N", blocking->warp_n);
    step_define(step, "STAGES", blocking->stages);
    step_define(step, "RESIDENT_BLOCKS", blocking->resident);
    step->block.x = blocking->threads;
    step->shared_bytes = blocking->shared_bytes;
}

static void bind_parameters(Plan *plan, Step *step, const Problem *problem, const Core *core,
                            const Schedule *schedule, int64_t partials) {
    const Tile tile = schedule->blocking.tile;
    const PipelineParameters parameters = {
        .split = {(unsigned)schedule->whole_tiles, schedule->slices,
                  (int)ROUND_UP(CEIL_DIV(problem->k, schedule->slices), tile.k)}};
    step_set_parameters(step, &parameters, sizeof parameters);
    Shape shape = shape_of(problem);
    shape.a = core->a.strides;
    shape.b = core->b.strides;
    step_bind_gemm(step, offsetof(PipelineParameters, gemm), shape, core->a.base, core->b.base,
                   operand_address(OPERAND_C));
    if (!partials)
        return;
    step_bind(step, offsetof(PipelineParameters, partials),
              plan_workspace(plan, partials * tile.m * tile.n * sum_bytes(problem)));
    step_bind(step, offsetof(PipelineParameters, arrivals), plan_counters(plan));
}

Step *plan_schedule(Plan *plan, const Request *request, const Core *core, const Schedule *schedule,
                    const Gate *gate) {
    const Problem *problem = &request->problem;
    const Tile tile = schedule->blocking.tile;
    Step *step = plan_step(plan, problem, core->rung, core->name);
    define_blocking(step, &schedule->blocking);
    step_define(step, "A_ALIGNMENT", core->a.alignment);
    step_define(step, "B_ALIGNMENT", core->b.alignment);
    step_define(step, "C_ALIGNMENT", line_alignment(problem, OPERAND_C, 16));
    step_define(step, "SLICED", schedule->slices > 1);
    const int64_t partials =
        ((int64_t)launched_tiles(problem, tile) - schedule->whole_tiles) * schedule->slices;
    step->grid.x = schedule->whole_tiles + partials;
    step->dependent_launch = true;
    step_spread_evenly(step, request->device,
                       CEIL_DIV((int64_t)step->grid.x, request->device->processors),
                       schedule->blocking.resident);

    step_define(step, "GATED", gate ? gate->duties : 0);
    if (gate && gate->duties & DUTY_CELLS) {
        step->grid.x = MIN(step->grid.x,
                           (unsigned)(request->device->processors * schedule->blocking.resident));
        step->shared_bytes = schedule->blocking.shared_bytes;
    }
    bind_parameters(plan, step, problem, core, schedule, partials);
    if (gate)
        step_bind_guard(step, offsetof(PipelineParameters, guard), gate->packed);
    return step;
}
