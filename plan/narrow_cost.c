// The time that a layout of `skinny` or `tiny` takes from a cold cache. Three things can bound it:
// the chain of waits in one block, the work of the busiest SM, and the memory.
#include "core/peak.h"
#include "plan/narrow.h"

// Fitted to timings of many designs and problems on an H100. Times are in clocks.
static const struct {
    double launch, latency, cluster, cluster_block, gather, gather_byte;
    double block_start, warp_start, step_wait, step_issue;
    double chunk_issue, odd_chunk_issue, chunk_turns, scan_issue;
    double store_issue, odd_store_issue, copy_issue, stage_issue;
    double issue_wait, slice_wait, issue_clocks, turn_clocks, tensor_clocks, simt_clocks;
    double sm_byte, l2_share, read_share, write_share, short_read, short_write, tail;
    double queue, store_wait, convert_issue, drain, block_launch, block_rate, dispatch, odd_turns,
        odd_write, odd_read, line_bytes, odd_line_bytes, c_line_bytes, c_odd_line_bytes, c_read,
        halve_wait, cluster_byte, few_warps;
} fit = {
    .launch = 1600,
    .latency = 210,
    .cluster = 750,
    .cluster_block = 600,
    .gather = 2200,
    .gather_byte = 1.11,
    .block_start = 100,
    .warp_start = 7.3,
    .step_wait = 76,
    .step_issue = 55,
    .chunk_issue = 19,
    .odd_chunk_issue = 38,
    .chunk_turns = 4.7,
    .scan_issue = 47,
    .store_issue = 51,
    .odd_store_issue = 22,
    .copy_issue = 5.9,
    .stage_issue = 6.3,
    .issue_wait = 1.29,
    .slice_wait = 2.2,
    .issue_clocks = 0.27,
    .turn_clocks = 1.04,
    .tensor_clocks = 2.9,
    .simt_clocks = 1.05,
    .sm_byte = 0.0024,
    .l2_share = 0.28,
    .read_share = 1.13,
    .write_share = 1.02,
    .short_read = 6,
    .short_write = 6.6,
    .tail = 0.11,
    .queue = 0.14,
    .store_wait = 100,
    .convert_issue = 2.3,
    .drain = 0.012,
    .block_launch = 1.22,
    .block_rate = 2,
    .dispatch = 9.3,
    .odd_turns = 39,
    .odd_write = 19,
    .odd_read = 20,
    .line_bytes = 13,
    .odd_line_bytes = 330,
    .c_line_bytes = 180,
    .c_odd_line_bytes = 920,
    .c_read = 1.35,
    .halve_wait = 1100,
    .cluster_byte = 0.05,
    .few_warps = 1.16,
};

// What a block asks of its SM.
typedef struct {
    double issued; // warps' instructions
    double turns;  // of the shared memory's banks
    double arithmetic;
} Work;

// Near the largest, and above it where two are close: they never overlap perfectly.
static double smooth_max(double x, double y, double z) {
    x *= x, y *= y, z *= z;
    return sqrt(sqrt(x * x + y * y + z * z));
}

static double busy_clocks(Work work) {
    return smooth_max(work.issued * fit.issue_clocks, work.turns * fit.turn_clocks,
                      work.arithmetic);
}

static bool is_aligned(const Window *window) {
    return window->align * window->bytes == 16;
}

// Its bytes, and as many more as it costs to start each line.
static double moved_bytes(const Window *window, double per_line, double per_odd_line) {
    const double start = window->is_whole ? 0 : window->is_in_sectors ? per_line : per_odd_line;
    return window->lines * (window->run * window->bytes + start);
}

// Memory is slower in short pieces.
static double scatter(const Window *window, double per_line, double per_odd_line) {
    return moved_bytes(window, per_line, per_odd_line) / moved_bytes(window, 0, 0);
}

// One warp's, for one slice.
static Work slice_work(const Request *request, const Layout *layout) {
    const Type type = request->problem.type;
    const Device *device = request->device;
    const Window *a = &layout->a, *b = &layout->b;
    const double products = (double)layout->part_m * layout->part_n * layout->slice;
    const int sides = layout->part_m + layout->part_n;
    Work work = {a->accesses + b->accesses, a->accesses * a->turns + b->accesses * b->turns, 0};
    double peak = peak_simt(device, type) / fit.simt_clocks;
    if (layout->design.tensor) {
        const int passes = type == TYPE_F32 ? 3 : 1;
        const Type unit = type == TYPE_F32 || type == TYPE_E4M3 ? TYPE_F16 : type;
        static const int conversions[TYPE_COUNT] = {
            [TYPE_F32] = 1, [TYPE_TF32] = 1, [TYPE_E4M3] = 4};
        const double instructions = layout->part_m * layout->part_n / 128.0;
        work.issued *= a->bytes < 4 ? 1.6 : 1; // loads of parts of words must be merged
        work.issued += instructions * (type == TYPE_F32 ? 11 : 2) +
                       sides / 4.0 * conversions[type] * fit.convert_issue;
        peak = peak_tensor(device, unit) / passes /
               (type == TYPE_F64 ? fit.simt_clocks : fit.tensor_clocks);
    } else {
        work.issued +=
            products + (a->bytes < 4 ? sides * layout->slice * (type == TYPE_E4M3 ? 2.5 : 1) : 0);
    }
    const double per_clock = peak ? peak / (device->processors * device->clock_mhz * 1e6) : 128;
    work.arithmetic = 2 * products * (layout->design.tensor ? 1 : 32) / per_clock;
    return work;
}

static Work load_work(const Layout *layout, const Window *window) {
    const bool scans = layout->halves;
    const double copies = window->chunks / 32.0;
    return (Work){copies * ((is_aligned(window) ? fit.chunk_issue : fit.odd_chunk_issue) +
                            scans * fit.scan_issue),
                  copies * (fit.chunk_turns + scans * 8), 0};
}

// Staging and storing the block's tiles. `tasks` counts a warp once for each item that it takes.
static Work store_work(const Layout *layout, double tasks) {
    const Design *design = &layout->design;
    const Window *c = &layout->c;
    const double stores = c->chunks / 32.0, chunk = 16.0 / c->bytes;
    const double sums = layout->part_m * layout->part_n / (design->tensor ? 32.0 : 1);
    const double shuffles = sums * __builtin_ctz(design->ways_k / layout->copies);
    const double reads = layout->copies * design->cluster > 1 ? layout->copies * chunk : 0;
    const double odd = is_aligned(c) || c->is_whole ? 0 : c->lines * 2 * chunk / c->align / 32;
    return (Work){
        tasks * (sums + c->accesses * fit.stage_issue + 2 * shuffles) +
            stores * (fit.store_issue + reads * fit.copy_issue) + odd * fit.odd_store_issue,
        tasks * (c->accesses * c->turns + shuffles) + stores * (8 + reads) + odd * fit.odd_turns,
        0};
}

static double memory_clocks(const Request *request, const Layout *layout, double per_byte) {
    const Problem *problem = &request->problem;
    const double batch = (double)problem->batch, m = (double)problem->m, n = (double)problem->n;
    const double read = batch * (double)problem->k * layout->a.bytes *
                        (m * scatter(&layout->a, fit.short_read, fit.odd_read) +
                         n * scatter(&layout->b, fit.short_read, fit.odd_read));
    const double written =
        batch * m * n * layout->c.bytes * scatter(&layout->c, fit.short_write, fit.odd_write);
    return (read * fit.read_share +
            written * (fit.write_share + (problem->beta != 0) * fit.c_read)) *
           per_byte;
}

double narrow_seconds(const Request *request, const Layout *layout) {
    const Problem *problem = &request->problem;
    const Device *device = request->device;
    const Design *design = &layout->design;
    const double hertz = device->clock_mhz * 1e6;
    const double per_byte = hertz / (device->bytes_per_second ? device->bytes_per_second : 1e12);
    const double warps = design->threads / 32.0, steps = (double)layout->steps;
    const double tasks = design->items * design->ways_m * design->ways_n * design->ways_k /
                         (design->tensor ? 1 : 32.0);

    const int rounds = CEIL_DIV(layout->depth, layout->slice * design->ways_k);
    const Work slice = slice_work(request, layout), store = store_work(layout, tasks);
    const Work a = load_work(layout, &layout->a), b = load_work(layout, &layout->b);
    const Work step = {tasks * rounds * slice.issued + a.issued + b.issued + warps * fit.step_issue,
                       tasks * rounds * slice.turns + a.turns + b.turns,
                       tasks * rounds * slice.arithmetic};
    const double loaded = moved_bytes(&layout->a, fit.line_bytes, fit.odd_line_bytes) +
                          moved_bytes(&layout->b, fit.line_bytes, fit.odd_line_bytes);
    const double moved =
        steps * loaded +
        moved_bytes(&layout->c, fit.c_line_bytes, fit.c_odd_line_bytes) / design->cluster;
    const double step_busy = busy_clocks(step),
                 store_busy = busy_clocks(store) +
                              (design->cluster > 1) * fit.cluster_byte * layout->c.space * 4;

    const double in_turn = (double)layout->in_turn;
    const double together = MIN(in_turn, layout->resident);
    const double ahead = design->stages - (layout->steps > design->stages);
    const double step_alone =
        fit.step_wait + layout->halves * fit.halve_wait + tasks / warps * rounds * fit.slice_wait +
        smooth_max(step.issued / warps * fit.issue_wait, step_busy, step.arithmetic * 4 / warps);
    const double load_wait = fit.latency + fit.queue * loaded * fit.sm_byte;
    const double block_alone =
        fit.block_start + load_wait + step_alone +
        (steps - 1) * smooth_max(step_alone, steps > ahead ? load_wait / ahead : 0, 0) +
        fit.store_wait + MAX(store.issued / warps * fit.issue_wait, store_busy) +
        (design->cluster > 1) * fit.cluster;
    const double block_busy =
        smooth_max(steps * step_busy + store_busy + warps * fit.warp_start * fit.issue_clocks +
                       (design->cluster > 1) * fit.cluster_block,
                   moved * fit.sm_byte, 0);
    const double memory = smooth_max(memory_clocks(request, layout, per_byte),
                                     (double)layout->blocks * moved * per_byte * fit.l2_share, 0);
    // Nothing overlaps the wait for the first loads, nor the work on the last.
    const double ends = together * (fit.tail * (step_busy + store_busy) + fit.dispatch) +
                        fit.drain * block_alone / steps;
    double clocks = fit.launch + fit.block_launch * MIN(layout->blocks, device->processors) + ends +
                    smooth_max(ceil(in_turn / layout->resident) * block_alone,
                               in_turn * block_busy * (1 + fit.few_warps / (together * warps)),
                               smooth_max(memory, layout->blocks * fit.block_rate, 0));
    if (design->splits > design->cluster)
        clocks += fit.gather + fit.gather_byte * per_byte * design->splits * layout->c.bytes *
                                   (double)problem->m * (double)problem->n * (double)problem->batch;
    return clocks / hertz;
}
