// The cost model of `warp` and `mma`, and the search over tiles, warps and slices that uses it.
#include "lib/kernels/pipeline/layout.h"
#include "lib/plan/pipeline.h"

#define SLICE_LIMIT 128

static const PipelineCosts *fit_of(const Request *request, const Core *core) {
    const CostProfile *profile = request_profile(request);
    return core->is_tensor ? &profile->mma : &profile->warp;
}

// Near the largest, and above it where two are close, since they never overlap perfectly.
static double bottleneck(double x, double y, double z) {
    return sqrt(sqrt(x * x * x * x + y * y * y * y + z * z * z * z));
}

// What a blocking costs, whatever its slices.
typedef struct {
    const PipelineCosts *fit;
    double warps;
    double issue, lone, port, wait;      // for each tile along K
    double ends_issue, ends_wait, store; // once a block
    double exposed_wait;                 // likewise
    double sums_bytes;
    double start, memory, cache; // for the whole problem
} Costs;

static double copies(const Problem *problem, const Core *core, const PipelineCosts *fit,
                     Stored operand, int elements) {
    const int bytes = type_bytes(problem->type);
    const int piece = !core->is_tensor && operand.k_major ? bytes : operand.alignment;
    const double worth = needs_shifting(core, operand) ? fit->shifted
                         : piece < 16                  ? fit->narrow_pieces * 16 / MAX(piece, 4)
                         : piece == 16                 ? fit->half_sectors
                                                       : 1;
    return (operand.k_major             ? fit->along_k
            : bytes == 1 && piece >= 16 ? fit->bytes_across
                                        : 1) *
           worth * elements * bytes / 512;
}

// Of bringing each tile its lines of A and B from the L2.
static double cache_clocks(const Request *request, const PipelineCosts *fit, Tile tile) {
    const Problem *problem = &request->problem;
    const int64_t across = CEIL_DIV(problem->n, tile.n),
                  down = problem->groups ? (int64_t)busy_tiles(problem, tile) / across
                                         : CEIL_DIV(problem->m, tile.m);
    const int64_t lines = problem->m * across + problem->n * down;
    return fit->cache_byte * (double)lines * (double)problem->k * (double)problem->batch *
           type_bytes(problem->type) / request->device->processors;
}

// Each addition in f64 waits for a product of 16x8x8 in its scheduler's quarter of the tensor
// cores.
static double combining_clocks(const Device *device, const Core *core, const Blocking *blocking) {
    if (!core->combining_adds)
        return 0;
    const double rate =
        tensor_rate(device, TYPE_F64) / (device->clock_mhz * 1e6) / device->processors / 4;
    const int adds = core->combining_adds * blocking->warp_m * blocking->warp_n / WARP_THREADS;
    return adds * (2.0 * 16 * 8 * 8) / rate;
}

static Costs costs_of(const Request *request, const Core *core, const Blocking *blocking) {
    const Problem *problem = &request->problem;
    const Device *device = request->device;
    const PipelineCosts *fit = fit_of(request, core);
    const Tile tile = blocking->tile;
    const double hertz = device->clock_mhz * 1e6, warps = (double)blocking->threads / WARP_THREADS;
    const double in = type_bytes(problem->type), out = type_bytes(problem->out),
                 area = tile.m * tile.n;
    const double copied = copies(problem, core, fit, core->a, tile.m * tile.k) +
                          copies(problem, core, fit, core->b, tile.n * tile.k);
    const double reads = warps * (blocking->warp_m + blocking->warp_n) * tile.k *
                         (core->is_tensor ? in : sum_bytes(problem)) / 128;
    const double math = 2 * area * tile.k * hertz * device->processors / core->rate;
    const double loop = real_products(problem) * area * tile.k / blocking->threads / 2048;
    const double loop_cubed = loop * loop * loop;
    const double stores =
        area / WARP_THREADS /
        fmin(line_alignment(problem, OPERAND_C, 16) / out, 16.0 / sum_bytes(problem));
    // Each slab of a warp's sums waits for its old C.
    const int old_c_waits = problem_reads_c(problem) ? blocking->warp_m / SLAB_ROWS : 0;
    const double exposed_wait =
        old_c_waits * fit->latency / 2 + combining_clocks(device, core, blocking);
    // Lines that must be shifted pass through shared memory twice before the first product.
    const bool shifts = needs_shifting(core, core->a) || needs_shifting(core, core->b);
    const double finishing = epilogue_instructions(problem) * area / WARP_THREADS;
    return (Costs){.fit = fit,
                   .warps = warps,
                   .issue = fit->math * math + fit->copy * copied + fit->read * reads +
                            fit->turn * warps,
                   // The sixth power stands for the edge of the instruction cache.
                   .lone = fit->lone + fit->fetch * loop_cubed * loop_cubed,
                   .port = bottleneck(fit->copy_turn * copied, reads, 0),
                   .wait = bottleneck(fit->copy_wait * copied / warps + fit->step_wait,
                                      fit->latency / blocking->stages, 0),
                   // Each of an SM's four schedulers issues an instruction a clock.
                   .ends_issue = fit->warp_start * warps + fit->store * stores + finishing / 4,
                   .ends_wait = (fit->store_wait * stores + finishing) / warps + exposed_wait,
                   .exposed_wait = exposed_wait,
                   .store = fit->stored_byte * area * out,
                   .sums_bytes = area * sum_bytes(problem),
                   .start = fit->launch + shifts * 2 * fit->latency,
                   .memory = fit->memory * problem_traffic(problem) * hertz / memory_rate(device),
                   .cache = cache_clocks(request, fit, tile)};
}

// The clocks that an SM takes over `blocks` blocks that run together.
static double round_clocks(const Costs *costs, double blocks, double steps, double store) {
    if (blocks == 0)
        return 0;
    const double deep = ceil(blocks * costs->warps / 4); // the warps of the busiest scheduler
    const double issue = costs->issue * 4 * deep / costs->warps * (1 + costs->lone / (deep * deep));
    const double busy =
        steps * bottleneck(issue, blocks * costs->port, 0) + blocks * (costs->ends_issue + store);
    // A block has no products left to do during its exposed wait, so only other blocks hide that.
    return bottleneck(busy, steps * costs->wait + costs->ends_wait + store, 0) +
           costs->exposed_wait / blocks;
}

static double grid_clocks(const Device *device, const Costs *costs, int resident, double blocks,
                          double steps, double store) {
    const double share = ceil(blocks / device->processors), rounds = floor(share / resident);
    return rounds * round_clocks(costs, resident, steps, store) +
           round_clocks(costs, share - rounds * resident, steps, store);
}

static double join_clocks(const Costs *costs, int slices) {
    const PipelineCosts *fit = costs->fit;
    return fit->join + slices * (fit->join_slice + fit->join_byte * costs->sums_bytes);
}

// Of the tiles that are computed whole.
static double whole_clocks(const Request *request, const Costs *costs, const Blocking *blocking,
                           int64_t tiles) {
    const double steps = ceil((double)request->problem.k / blocking->tile.k);
    return grid_clocks(request->device, costs, blocking->resident, (double)tiles, steps,
                       costs->store);
}

// A block waits for the groups' sizes, even one that then has nothing to do.
static double finding_clocks(const Request *request, const PipelineCosts *fit,
                             const Schedule *schedule) {
    const Problem *problem = &request->problem;
    const Blocking *blocking = &schedule->blocking;
    if (!problem->groups)
        return 0;
    const double idle =
        launched_tiles(problem, blocking->tile) - busy_tiles(problem, blocking->tile);
    return fit->latency *
           (1 + idle * schedule->slices / request->device->processors / blocking->resident);
}

// `clocks` are those of its whole tiles.
static double schedule_seconds(const Request *request, const Costs *costs, const Schedule *schedule,
                               double clocks) {
    const Device *device = request->device;
    const Blocking *blocking = &schedule->blocking;
    const PipelineCosts *fit = costs->fit;
    const double whole = (double)schedule->whole_tiles, slices = schedule->slices;
    const double shared = busy_tiles(&request->problem, blocking->tile) - whole;
    const double steps = ceil((double)request->problem.k / blocking->tile.k);
    if (shared > 0)
        clocks +=
            grid_clocks(device, costs, blocking->resident, shared * slices, ceil(steps / slices),
                        costs->store + fit->partial_byte * costs->sums_bytes) +
            join_clocks(costs, schedule->slices);
    clocks = bottleneck(clocks, costs->memory, costs->cache) +
             fit->unhidden * fmin(clocks, costs->memory) / blocking->resident;
    return (costs->start + clocks + finding_clocks(request, fit, schedule)) /
           (device->clock_mhz * 1e6);
}

// Time changes smoothly with the count of slices, but for a jump whenever an SM gets one more
// block. So this gives the count before the next jump, or one a little higher if that comes first.
static int next_slices(int slices, int64_t tiles, int sms) {
    const int64_t share = CEIL_DIV(tiles * (slices + 1), sms);
    return (int)MIN(slices + 1 + slices / 4, share * sms / tiles);
}

// Slices the tiles of the last wave, which alone can leave SMs idle, where that saves time.
static Schedule best_slicing(const Request *request, const Core *core, const Blocking *blocking,
                             double limit) {
    const Costs costs = costs_of(request, core, blocking);
    const int64_t tiles = (int64_t)busy_tiles(&request->problem, blocking->tile);
    const int64_t idle = (int64_t)launched_tiles(&request->problem, blocking->tile) - tiles;
    const int64_t steps = CEIL_DIV(request->problem.k, blocking->tile.k);
    const int64_t wave = (int64_t)request->device->processors * blocking->resident,
                  last = tiles % wave;
    const int asked = request_setting(request, "SLICES", 0);
    // Which of the groups' tiles come last is not known, so all are sliced or none.
    const bool is_whole =
        last == 0 || (request->problem.groups &&
                      (tiles > wave || (tiles + idle) * sizeof(unsigned) > PLAN_COUNTER_BYTES / 2));
    const int64_t most =
        is_whole ? 1 : MIN(MIN(steps, SLICE_LIMIT), asked ? asked : 4 * wave / last);
    Schedule best = {*blocking, tiles, 1, 0};
    best.seconds =
        schedule_seconds(request, &costs, &best, whole_clocks(request, &costs, blocking, tiles));
    best.whole_tiles += idle;
    if (most < 2)
        return best;
    const int sms = request->device->processors;
    const double hertz = request->device->clock_mhz * 1e6;
    const double whole = whole_clocks(request, &costs, blocking, tiles - last);
    const double spread = costs.issue * (double)(last * steps) / sms;
    for (int wanted = 2; wanted <= most;
         wanted = asked ? wanted + 1 : next_slices(wanted, last, sms)) {
        // No slice may be empty.
        const int64_t depth = CEIL_DIV(steps, wanted);
        const int slices = (int)CEIL_DIV(steps, depth);
        // Even perfect slices take their share of the work, or their waits, and then the join.
        const double budget = MIN(limit, best.seconds) * hertz - costs.start;
        const double rest = whole + join_clocks(&costs, slices);
        if (!asked && bottleneck(rest + spread, costs.memory, costs.cache) >= budget)
            break;
        if (!asked && rest + costs.wait * (double)depth >= budget)
            continue;
        if ((double)(last + idle) * slices * costs.sums_bytes + PLAN_COUNTER_BYTES >
                (double)request->workspace_limit ||
            tiles + last * slices > GRID_BLOCK_LIMIT)
            break;
        Schedule schedule = {*blocking, tiles - last, slices, 0};
        schedule.seconds = schedule_seconds(request, &costs, &schedule, whole);
        if (asked || schedule.seconds < best.seconds)
            best = schedule;
    }
    return best;
}

static void try_tile(const Request *request, const Core *core, Tile tile, Schedule *best,
                     Reason *why) {
    const int asked = request_setting(request, "WARPS", 0);
    int threads = 0;
    for (int warps = core->is_tensor ? 4 : 2; warps <= 8; warps *= 2) {
        Blocking blocking;
        if (!blocking_for(request, core, tile, asked > 0 ? MIN(asked, 32) : warps, &blocking,
                          why) ||
            blocking.threads == threads)
            continue;
        // An odd number of warps, which loads the schedulers unevenly, is only a last resort.
        if (threads && blocking.threads > 4 * WARP_THREADS && blocking.threads % (4 * WARP_THREADS))
            continue;
        threads = blocking.threads;
        const Schedule schedule = best_slicing(request, core, &blocking, best->seconds);
        if (schedule.seconds < best->seconds)
            *best = schedule;
    }
}

// A quick lower bound: the arithmetic of whole tiles spread evenly, beside the memory and the L2.
// Tiles too few for the SMs are either sliced and joined, or take a whole tile's time.
static double least_seconds(const Request *request, const Core *core, Tile tile) {
    const Problem *problem = &request->problem;
    const Device *device = request->device;
    const PipelineCosts *fit = fit_of(request, core);
    const double hertz = device->clock_mhz * 1e6,
                 share = busy_tiles(problem, tile) / device->processors;
    const double math = fit->math * 2 * tile.m * tile.n * (double)problem->k * hertz *
                        device->processors / core->rate;
    const double busy = MIN(ceil(share) * math, share * math + fit->join + 2 * fit->join_slice);
    const double memory = fit->memory * problem_traffic(problem) * hertz / memory_rate(device);
    return (fit->launch + bottleneck(busy, memory, cache_clocks(request, fit, tile))) / hertz;
}

bool schedule_choose(const Request *request, const Core *core, Schedule *best, Reason *why) {
    *best = (Schedule){.seconds = request_limit(request)};
    refuse(why, "another kernel is quicker");
    const int count = request->tile.m && request->tile.n ? 1 : core->tile_count;
    for (int i = 0; i < count; i++) {
        const Tile tile = tile_or(request->tile, core->tiles[i]);
        if (least_seconds(request, core, tile) >= best->seconds)
            continue;
        // A small tile has little work between barriers, unless it is deep.
        const bool deepens =
            (int64_t)tile.m * tile.n <= 2048 && request->problem.k / 8 > core->usual_k;
        const int deepest = core->usual_k * (deepens ? 2 : 1);
        for (int k = deepest; k >= MAX(core->usual_k / 2, core->unit.k); k /= 2)
            try_tile(request, core, tile_or(tile, (Tile){.k = k}), best,
                     isinf(best->seconds) ? why : NULL);
    }
    return best->slices > 0;
}
