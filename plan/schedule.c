// The cost model of `warp` and `mma`, and the search over tiles and slices that uses it.
#include "plan/pipeline.h"

#define SLICE_LIMIT 128
#define MEMORY_LATENCY_SECONDS 0.8e-6
#define SM_BYTES_PER_CLOCK 40.0 // between one SM and the L2

// The seconds that an SM takes over `count` blocks that each sum `depth` of K.
static double blocks_seconds(const Request *request, const Core *core, const Blocking *blocking,
                             double count, int64_t depth) {
    if (count == 0)
        return 0;
    const Problem *problem = &request->problem;
    const Device *device = request->device;
    const Tile tile = blocking->tile;
    const double sm_rate = SM_BYTES_PER_CLOCK * device->clock_mhz * 1e6;
    const double together = fmin(count, blocking->resident);
    const double warps = together * blocking->threads / WARP_THREADS / 4; // of one scheduler
    const double rate =
        core->rate / device->processors * fmin(warps, warps / (warps + 0.2)) /
        (1 + core->half_rate_side * (0.5 / blocking->warp_m + 0.5 / blocking->warp_n));
    const double work =
        fmax(2.0 * tile.m * tile.n * tile.k / rate,
             (double)(tile.m + tile.n) * tile.k * type_bytes(problem->type) / sm_rate);
    const double store = (double)tile.m * tile.n * type_bytes(problem->out) / sm_rate;
    const double steps = ceil((double)depth / tile.k);
    const double busy = MEMORY_LATENCY_SECONDS + count * (steps * work + store);
    const double chain = MEMORY_LATENCY_SECONDS + store +
                         steps * fmax(work, MEMORY_LATENCY_SECONDS / (blocking->stages - 1));
    return fmax(busy, ceil(count / blocking->resident) * chain);
}

static double schedule_seconds(const Request *request, const Core *core, const Schedule *schedule) {
    const Problem *problem = &request->problem;
    const Device *device = request->device;
    const Blocking *blocking = &schedule->blocking;
    const double whole = (double)schedule->whole_tiles;
    const double sliced = (tile_count(problem, blocking->tile) - whole) * schedule->slices;
    double seconds =
        blocks_seconds(request, core, blocking, ceil(whole / device->processors), problem->k) +
        blocks_seconds(request, core, blocking, ceil(sliced / device->processors),
                       CEIL_DIV(problem->k, schedule->slices));
    if (sliced > 0) {
        const double bytes = (double)blocking->tile.m * blocking->tile.n * sum_bytes(problem);
        seconds +=
            2 * MEMORY_LATENCY_SECONDS + (schedule->slices + ceil(sliced / device->processors)) *
                                             bytes / (SM_BYTES_PER_CLOCK * device->clock_mhz * 1e6);
    }
    return LAUNCH_SECONDS + fmax(seconds, problem_traffic(problem) / memory_rate(device));
}

// Slices the tiles of the last wave, which alone can leave SMs idle, where that saves time.
static Schedule best_slicing(const Request *request, const Core *core, const Blocking *blocking,
                             bool may_slice) {
    const Problem *problem = &request->problem;
    const Tile tile = blocking->tile;
    const int64_t tiles = (int64_t)tile_count(problem, tile), steps = CEIL_DIV(problem->k, tile.k);
    const int64_t last_wave = tiles % ((int64_t)request->device->processors * blocking->resident);
    const int asked = request_setting(request, "SLICES", 0);
    Schedule best = {*blocking, tiles, 1, 0};
    best.seconds = schedule_seconds(request, core, &best);
    for (int slices = 2; may_slice && last_wave && slices <= MIN(steps, SLICE_LIMIT); slices++) {
        const size_t bytes = (size_t)last_wave * slices * tile.m * tile.n * sum_bytes(problem);
        if (bytes + PLAN_COUNTER_BYTES > request->workspace_limit || (asked && slices > asked) ||
            tiles + last_wave * slices > GRID_BLOCK_LIMIT)
            break;
        if (CEIL_DIV(steps, CEIL_DIV(steps, slices)) != slices)
            continue; // the last slice would be empty
        Schedule schedule = {*blocking, tiles - last_wave, slices, 0};
        schedule.seconds = schedule_seconds(request, core, &schedule);
        if (asked || schedule.seconds < best.seconds)
            best = schedule;
    }
    return best;
}

bool schedule_choose(const Request *request, const Core *core, bool may_slice, Schedule *best,
                     Reason *why) {
    bool found = false;
    for (int i = 0; i < core->tile_count; i++) {
        Blocking blocking;
        if (!blocking_for(request, core, tile_or(request->tile, core->tiles[i]), &blocking, why))
            continue;
        const Schedule schedule = best_slicing(request, core, &blocking, may_slice);
        if (!found || schedule.seconds < best->seconds)
            *best = schedule;
        found = true;
    }
    return found;
}
