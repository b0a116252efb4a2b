#include "plan/pipeline.h"

#include "kernels/pipeline/slices.h"

#define THREAD_REGISTER_LIMIT 255
#define SM_BLOCK_LIMIT 16
#define SHARED_BYTES_RESERVED 1024 // by the driver, for each block
#define SETTING_STAGE_LIMIT 16

int row_alignment(const Problem *problem, Operand operand) {
    const int64_t bytes =
        matrix_pitch(problem_matrix(problem, operand)) * type_bytes(problem_type(problem, operand));
    return (int)MIN(bytes & -bytes, 16);
}

// A thread's sums, two steps' fragments, and its addresses.
static int thread_registers(const Problem *problem, const Core *core, int warp_m, int warp_n) {
    const int bytes =
        warp_m * warp_n * sum_bytes(problem) + 2 * (warp_m + warp_n) * core->step_bytes;
    return ROUND_UP(bytes / (4 * WARP_THREADS) + 24, 8);
}

// Large square warp tiles read the least from shared memory, but an SM has four schedulers to keep
// busy. A tie goes to the taller one, whose rows are the cheaper to read.
static bool choose_warps(const Request *request, const Core *core, Blocking *blocking) {
    const Tile tile = blocking->tile;
    const int asked_m = request_setting(request, "WARP_M", 0);
    const int asked_n = request_setting(request, "WARP_N", 0);
    double best = 0;
    for (int m = core->unit.m; m <= MIN(tile.m, 128); m += core->unit.m)
        for (int n = core->unit.n; n <= MIN(tile.n, 128); n += core->unit.n) {
            const int warps = tile.m / m * (tile.n / n);
            const int registers = thread_registers(&request->problem, core, m, n);
            if (tile.m % m || tile.n % n || (asked_m && m != asked_m) ||
                (asked_n && n != asked_n) || registers > THREAD_REGISTER_LIMIT ||
                warps * WARP_THREADS > BLOCK_THREAD_LIMIT ||
                ROUND_UP(warps, 4) * WARP_THREADS * registers * 4 > SM_REGISTER_BYTES)
                continue;
            const double merit = (double)m * n / (m + n) * warps / ROUND_UP(warps, 4);
            if (merit < best)
                continue;
            best = merit;
            blocking->warp_m = m;
            blocking->warp_n = n;
            blocking->threads = warps * WARP_THREADS;
        }
    return best > 0;
}

static int shared_bytes(const Problem *problem, const Core *core, const Blocking *blocking) {
    const int slab_bytes = 16 * (blocking->warp_n + 8) * sum_bytes(problem);
    return MAX(core->ring_bytes(problem, blocking->tile, blocking->stages),
               blocking->threads / WARP_THREADS * slab_bytes);
}

static int blocks_by_shared(const Device *device, int bytes) {
    return (int)(device->shared_bytes_per_sm / (bytes + SHARED_BYTES_RESERVED));
}

// As many blocks as the registers allow, if each can have three stages; then what stages fit.
static void choose_stages(const Request *request, const Core *core, Blocking *blocking) {
    const Problem *problem = &request->problem;
    const Device *device = request->device;
    // The compiler wants some room beyond the bare count.
    const int registers =
        MIN(thread_registers(problem, core, blocking->warp_m, blocking->warp_n) + 24, 256);
    int resident = SM_REGISTER_BYTES / (4 * registers * blocking->threads);
    resident = MIN(resident, MIN(device->threads_per_sm / blocking->threads, SM_BLOCK_LIMIT));
    blocking->stages = MIN(3, core->stage_limit);
    resident = MIN(resident, blocks_by_shared(device, shared_bytes(problem, core, blocking)));
    resident = request_setting(request, "RESIDENT_BLOCKS", resident);
    resident = MAX(MIN(resident, device->threads_per_sm / blocking->threads), 1);

    blocking->stages = core->stage_limit;
    while (blocking->stages > 2 &&
           blocks_by_shared(device, shared_bytes(problem, core, blocking)) < resident)
        blocking->stages--;
    const int stages = request_setting(request, "STAGES", blocking->stages);
    blocking->stages = MIN(MAX(stages, 2), SETTING_STAGE_LIMIT);
    blocking->shared_bytes = shared_bytes(problem, core, blocking);
    blocking->resident = MIN(resident, blocks_by_shared(device, blocking->shared_bytes));
}

bool blocking_for(const Request *request, const Core *core, Tile tile, Blocking *blocking,
                  Reason *why) {
    const Problem *problem = &request->problem;
    if (!tiles_fit_grid(problem, tile, why))
        return false;
    if (tile.m % core->unit.m || tile.n % core->unit.n)
        return refuse(why, "a warp of %s covers %dx%d at a time, which does not divide %dx%d",
                      core->name, core->unit.m, core->unit.n, tile.m, tile.n);
    if (tile.k % core->unit.k)
        return refuse(why, "%s takes %d of K at a time in %s, which does not divide %d", core->name,
                      core->unit.k, type_name(problem->type), tile.k);
    *blocking = (Blocking){.tile = tile_or(tile, (Tile){.k = core->usual_k(problem, tile)})};
    if (!choose_warps(request, core, blocking))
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
        if (blocking_for(request, core, core->tiles[i], &blocking, &why))
            tiles[count++] = blocking.tile;
    }
    return count;
}

Step *plan_blocks(Plan *plan, const Problem *problem, const Core *core, const Schedule *schedule) {
    const Blocking *blocking = &schedule->blocking;
    Step *step =
        plan_tiles(plan, problem, core->rung, core->name, blocking->tile, blocking->threads);
    step_define(step, "WARP_M", blocking->warp_m);
    step_define(step, "WARP_N", blocking->warp_n);
    step_define(step, "STAGES", blocking->stages);
    step_define(step, "RESIDENT_BLOCKS", blocking->resident);
    step_define(step, "A_ALIGNMENT", row_alignment(problem, OPERAND_A));
    step_define(step, "B_ALIGNMENT", row_alignment(problem, OPERAND_B));
    step_define(step, "C_ALIGNMENT", row_alignment(problem, OPERAND_C));
    step_define(step, "SLICED", schedule->slices > 1);
    step->shared_bytes = blocking->shared_bytes;
    step->starts_early = true;
    return step;
}

void step_pass_slices(Plan *plan, Step *step, const Problem *problem, const Schedule *schedule) {
    const Tile tile = schedule->blocking.tile;
    const Slices slices = {(unsigned)schedule->whole_tiles, schedule->slices,
                           (int)ROUND_UP(CEIL_DIV(problem->k, schedule->slices), tile.k)};
    const size_t sliced_blocks = (size_t)(step->grid.x - slices.whole_tiles) * slices.count;
    step->grid.x = slices.whole_tiles + sliced_blocks;
    step_pass(step, &slices, sizeof slices);
    if (sliced_blocks) {
        step_pass_address(
            step, plan_workspace(plan, sliced_blocks * tile.m * tile.n * sum_bytes(problem)));
        step_pass_address(step, plan_counters(plan));
    } else {
        const uint64_t null = 0;
        step_pass(step, &null, sizeof null);
        step_pass(step, &null, sizeof null);
    }
}
