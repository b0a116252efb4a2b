// The time that a layout of `skinny` or `tiny` takes from a cold cache: the SMs' work and the
// moving of bytes, which overlap as far as the steps and the waves of blocks let them.
#include "lib/plan/narrow.h"

// Fitted to a few thousand timings on Hopper, of several designs each for mostly random problems.
static const struct {
    // Clocks: of a call; between the starts of blocks; for a load to arrive; for a second kernel.
    double launch, block_start, latency, gather;
    // Clocks that a block waits: at each step; more for f32 in halves; for its cluster.
    double step_wait, halves_wait, cluster_wait;
    // Instructions: of a warp to start; to load, halve or store a chunk; to add a staged sum.
    double warp_start, load, odd_load, halve, store, add_copy;
    // Instructions: to store the ends of lines; to convert a fragment's word; for each access to a
    // slice that K cuts short.
    double store_ends, convert, ragged;
    // Clocks for an instruction, of an SM and of a warp that is alone; for a byte from a peer.
    double issue, lone_issue, peer_byte;
    // How far below its peak mma.sync stays, an SM with few warps, and SMs that large clusters load
    // unevenly.
    double tensor_loss, few_warps, cluster_loss;
    // Clocks for a byte that one SM moves. Then bytes of memory that take as long as a byte from
    // the L2, a byte read, a byte written and a byte of the sums that the second kernel adds.
    double sm_byte, l2_byte, read_byte, write_byte, gather_byte;
    // The bytes that it costs to start a line: in the memory; in the L2; more if it is not in whole
    // sectors, and again if it is stored.
    double memory_line, l2_line, odd_line, odd_stored_line;
    // How much of the first loads and of the last work nothing overlaps.
    double exposed;
    // The bytes in flight on an SM beyond which the memory slows, and by how much at twice that.
    double flood_bytes, flood_loss;
} fit = {
    .launch = 1800,
    .block_start = 1.55,
    .latency = 1400,
    .gather = 2500,
    .step_wait = 350,
    .halves_wait = 1200,
    .cluster_wait = 1100,
    .warp_start = 12,
    .load = 11,
    .odd_load = 35,
    .halve = 50,
    .store = 59,
    .add_copy = 5.7,
    .store_ends = 65,
    .convert = 1.19,
    .ragged = 14,
    .issue = 0.29,
    .lone_issue = 1.02,
    .peer_byte = 0.099,
    .tensor_loss = 2.7,
    .few_warps = 1.45,
    .cluster_loss = 1.13,
    .sm_byte = 0.002,
    .l2_byte = 0.29,
    .read_byte = 0.986,
    .write_byte = 0.805,
    .gather_byte = 1.07,
    .memory_line = 9.3,
    .l2_line = 55,
    .odd_line = 250,
    .odd_stored_line = 420,
    .exposed = 0.35,
    .flood_bytes = 150000,
    .flood_loss = 0.45,
};

// What a block asks of its SM.
typedef struct {
    double issued;     // warps' instructions
    double turns;      // of the shared memory's banks
    double arithmetic; // clocks
} Work;

// Near the larger, and above it where they are close: nothing overlaps perfectly.
static double smooth_max(double x, double y) {
    return sqrt(sqrt(x * x * x * x + y * y * y * y));
}

static double busy_clocks(Work work) {
    return smooth_max(smooth_max(work.issued * fit.issue, work.turns), work.arithmetic);
}

// A warp counts once for each item that it takes.
static double warp_tasks(const Design *design) {
    return design->items * design->ways_m * design->ways_n * design->ways_k /
           (design->tensor ? 1 : 32.0);
}

// One warp's, for one slice.
static Work slice_work(const Product *product, const Layout *layout) {
    const Type type = product->request->problem.type;
    const Window *a = &layout->a, *b = &layout->b;
    const double sums = layout->part_m * layout->part_n, sides = layout->part_m + layout->part_n;
    Work work = {a->accesses + b->accesses, a->accesses * a->turns + b->accesses * b->turns, 0};
    const int bytes = a->stream->bytes;
    double clocks = product->multiply_clocks[layout->design.tensor];
    if (layout->design.tensor) {
        // For each 16x8 product, and for each word of a fragment.
        const int instructions = layout->halves ? 11 : type == TYPE_E4M3 ? 2 : 1;
        const int conversions = type == TYPE_E4M3 ? 4 : bytes == 4;
        work.issued += work.issued * (bytes < 4) / 2 + sums / 128 * instructions +
                       sides / 4 * conversions * fit.convert;
        clocks *= (layout->halves ? 3 : 1) * (type == TYPE_F64 ? 1
                                              : layout->halves ? fit.tensor_loss / 2
                                                               : fit.tensor_loss);
    } else {
        const double conversions = type == TYPE_E4M3 ? 2.5 : bytes < 4;
        work.issued += (sums + sides * conversions) * layout->slice;
        clocks *= WARP_THREADS;
    }
    work.arithmetic = sums * layout->slice * clocks;
    return work;
}

// Loading a pair of windows and multiplying them.
static Work step_work(const Product *product, const Layout *layout) {
    const Design *design = &layout->design;
    const double tasks = warp_tasks(design);
    const double slices = tasks * ceil((double)layout->depth / (layout->slice * design->ways_k));
    const Work slice = slice_work(product, layout);
    Work work = {slices * slice.issued, slices * slice.turns, slices * slice.arithmetic};
    if (design->tensor && layout->depth % layout->slice)
        work.issued += tasks * (layout->part_m + layout->part_n) / 4 * fit.ragged;
    for (int i = 0; i < 2; i++) {
        const Window *window = i ? &layout->b : &layout->a;
        const double loads = window->chunks / 32.0;
        work.issued += loads * ((window->layout.is_in_chunks ? fit.load : fit.odd_load) +
                                layout->halves * fit.halve);
        work.turns += loads * (layout->halves ? 12 : 4);
    }
    return work;
}

// Staging and storing the block's tiles.
static Work store_work(const Layout *layout) {
    const Design *design = &layout->design;
    const Window *c = &layout->c;
    const double tasks = warp_tasks(design), chunk = c->layout.chunk;
    const double sums = layout->part_m * layout->part_n / (design->tensor ? 32.0 : 1);
    const double shuffles = sums * __builtin_ctz(design->ways_k / layout->copies);
    const double stores = c->chunks / 32.0;
    const double added = layout->copies * design->cluster > 1 ? layout->copies * chunk : 0;
    const double ends =
        c->layout.segments > 1 ? c->layout.segments * c->layout.segment_pieces / 32.0 : 0;
    return (Work){tasks * (2 * sums + c->accesses + 2 * shuffles) +
                      stores * (fit.store + added * fit.add_copy) + ends * fit.store_ends +
                      design->threads / 32.0 * fit.warp_start,
                  tasks * (c->accesses * c->turns + shuffles) + stores * (8 + added),
                  (design->cluster > 1) * fit.peer_byte * c->layout.space * 4};
}

static double waves(const Layout *layout) {
    return ceil((double)layout->in_turn / layout->resident);
}

// The busiest SM's: the waits of one block after another, or all its blocks' work.
static double work_clocks(const Product *product, const Layout *layout) {
    const Design *design = &layout->design;
    const Work step = step_work(product, layout), store = store_work(layout);
    const double step_busy = busy_clocks(step), store_busy = busy_clocks(store);
    const double warps = design->threads / 32.0, steps = (double)layout->steps;
    const double step_alone = fit.step_wait + layout->halves * fit.halves_wait +
                              smooth_max(step.issued / warps * fit.lone_issue,
                                         MAX(step_busy, step.arithmetic * 4 / warps));
    const double stall = layout->steps > design->stages ? fit.latency / (design->stages - 1) : 0;
    const double block_alone = steps * smooth_max(step_alone, stall) +
                               MAX(store.issued / warps * fit.lone_issue, store_busy) +
                               (design->cluster > 1) * fit.cluster_wait;
    const double warps_together = warps * (double)MIN(layout->in_turn, layout->resident);
    return smooth_max(waves(layout) * (block_alone + fit.latency) - fit.latency,
                      (double)layout->in_turn * (steps * step_busy + store_busy) *
                          (1 + fit.few_warps / warps_together) *
                          (design->cluster > 2 ? fit.cluster_loss : 1));
}

// A window's bytes, and as many more as it costs to start each stretch of them after a gap.
static double moved_bytes(const Window *window, double per_start, double more_if_odd) {
    const WindowLayout *layout = &window->layout;
    const Stream *stream = window->stream;
    const int lines = layout->items * layout->lines;
    const bool has_item_gaps = layout->items > 1 && layout->segment != SEGMENT_WINDOW &&
                               stream->stride != layout->lines * stream->ld;
    const int starts = !lines_may_join(*stream, *layout) ? lines : has_item_gaps * layout->items;
    return (double)lines * layout->run * stream->bytes +
           starts * (per_start + (layout->is_in_sectors ? 0 : more_if_odd));
}

// Of the whole operand that the window is a part of.
static double memory_bytes(const Product *product, Operand operand, const Window *window) {
    const WindowLayout *layout = &window->layout;
    return product->elements[operand] * moved_bytes(window, fit.memory_line, fit.memory_line) /
           (layout->items * layout->lines * layout->run);
}

// How much the memory slows under more loads than it takes to keep it busy.
static double flooding(const Layout *layout) {
    const Design *design = &layout->design;
    const int ahead = steps_ahead(layout->steps, design->stages);
    const double in_flight = 16.0 * (layout->a.chunks + layout->b.chunks) * ahead *
                             (double)MIN(layout->in_turn, layout->resident);
    return 1 + fit.flood_loss * MAX(in_flight / fit.flood_bytes - 1, 0) / waves(layout);
}

// The slowest of the memory, the L2 and the busiest SM's path to it.
static double transfer_clocks(const Product *product, const Layout *layout) {
    const Problem *problem = &product->request->problem;
    const Device *device = product->request->device;
    const double a = memory_bytes(product, OPERAND_A, &layout->a),
                 b = memory_bytes(product, OPERAND_B, &layout->b);
    // Each wave over a matrix reads all of the smaller operand, which the L2 may not hold.
    const double sweeps =
        MIN(a, b) / (double)problem->batch / layout->design.splits > (double)device->cache_bytes / 2
            ? waves(layout) / (double)problem->batch / layout->design.splits
            : 1;
    const double in_memory =
        (MAX(a, b) + MIN(a, b) * MAX(sweeps, 1)) * fit.read_byte +
        memory_bytes(product, OPERAND_C, &layout->c) * (fit.write_byte + (problem->beta != 0));
    const double by_block =
        (double)layout->steps * (moved_bytes(&layout->a, fit.l2_line, fit.odd_line) +
                                 moved_bytes(&layout->b, fit.l2_line, fit.odd_line)) +
        moved_bytes(&layout->c, fit.l2_line, fit.odd_stored_line) / layout->design.cluster;
    return smooth_max(
        smooth_max(in_memory * flooding(layout), (double)layout->blocks * by_block * fit.l2_byte) *
            product->byte_clocks,
        (double)layout->in_turn * by_block * fit.sm_byte);
}

double narrow_seconds(const Product *product, const Layout *layout) {
    const Problem *problem = &product->request->problem;
    const Design *design = &layout->design;
    const double work =
        smooth_max(work_clocks(product, layout), (double)layout->blocks * fit.block_start);
    const double transfer = transfer_clocks(product, layout);
    double clocks = fit.launch + smooth_max(work, transfer) +
                    fit.exposed * MIN(work, transfer) / ((double)layout->steps * waves(layout));
    if (design->splits > design->cluster)
        clocks += fit.gather + fit.gather_byte * product->byte_clocks * design->splits *
                                   product->sums.bytes * (double)problem->m * (double)problem->n *
                                   (double)problem->batch;
    return clocks / product->hertz;
}
