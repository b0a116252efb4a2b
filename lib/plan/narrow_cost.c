// The time that a layout of `skinny` or `tiny` takes from a cold cache: the SMs' work and the
// moving of bytes, which overlap as far as the steps and the waves of blocks let them.
#include "lib/plan/narrow_cost.h"

#include "lib/plan/estimate.h"

// A warp counts once for each item that it takes.
static double warp_tasks(const Design *design) {
    return design->items * design->ways_m * design->ways_n * design->ways_k /
           (design->tensor ? 1 : 32.0);
}

// The instructions that make a fragment's word, over a slice, fit for mma.sync.
static int word_conversions(Type type) {
    return type == TYPE_C64 ? 6 : type == TYPE_E4M3 ? 4 : type_bytes(type) == 4;
}

Work reading_work(const Product *product, bool tensor, const Window *window, int part, int slice) {
    const Type type = product->request->problem.type;
    const int bytes = window->stream->bytes;
    const double converting = tensor ? part / 4.0 * word_conversions(type) * product->fit->convert
                                     : part * slice * (type == TYPE_E4M3 ? 2.5 : bytes < 4);
    return (Work){window->accesses * (tensor && bytes < 4 ? 1.5 : 1) + converting,
                  window->accesses * window->turns, 0};
}

Work multiplying_work(const Product *product, bool tensor) {
    const NarrowCosts *fit = product->fit;
    const Type type = product->request->problem.type;
    const int reals = real_products(&product->request->problem);
    const double clocks = reals * product->multiply_clocks[tensor];
    if (!tensor)
        return (Work){reals, 0, WARP_THREADS * clocks};
    // For each 16x8 product over a slice.
    const int instructions = narrow_is_halved(type) ? 3 * reals + 8 * type_parts(type)
                             : type == TYPE_E4M3    ? 2
                                                    : reals;
    const double loss = type_part(type) == TYPE_F64 ? 1
                        : narrow_is_halved(type)    ? 3 * fit->tensor_loss
                                                    : fit->tensor_loss;
    return (Work){instructions / (128.0 * narrow_warp_slice(product)), 0, loss * clocks};
}

Work loading_work(const NarrowCosts *fit, const Window *window, bool halves) {
    const double loads = window->chunks / 32.0;
    return (Work){
        loads * ((window->layout.is_in_chunks ? fit->load : fit->odd_load) + halves * fit->halve),
        loads * (halves ? 12 : 4), 0};
}

// Loading a pair of windows and multiplying them.
static Work step_work(const Product *product, const Layout *layout) {
    const Design *design = &layout->design;
    const int part_m = layout->design.part_m, part_n = layout->design.part_n,
              slice = layout->design.slice;
    const double tasks = warp_tasks(design);
    const int rounds = CEIL_DIV(layout->depth, slice * design->ways_k);
    Work round = reading_work(product, design->tensor, &layout->a, part_m, slice);
    round = work_plus(round, 1, reading_work(product, design->tensor, &layout->b, part_n, slice));
    round = work_plus(round, part_m * part_n * slice, multiplying_work(product, design->tensor));
    Work work = work_plus(loading_work(product->fit, &layout->a, layout->halves), 1,
                          loading_work(product->fit, &layout->b, layout->halves));
    if (design->tensor && layout->depth & (slice - 1))
        work.issued += tasks * (part_m + part_n) / 4 * product->fit->ragged;
    return work_plus(work, tasks * rounds, round);
}

// Staging and storing the block's tiles.
static Work store_work(const Product *product, const Layout *layout) {
    const NarrowCosts *fit = product->fit;
    const Design *design = &layout->design;
    const Window *c = &layout->c;
    const double tasks = warp_tasks(design), chunk = c->layout.chunk;
    const double sums = layout->design.part_m * layout->design.part_n / (design->tensor ? 32.0 : 1);
    const double shuffles = sums * __builtin_ctz(design->ways_k / layout->copies);
    // With several copies of a sum, it is done for only one.
    const double finishing =
        epilogue_instructions(&product->request->problem) / design->ways_k / design->splits;
    const double stores = c->chunks / 32.0;
    const double added = layout->copies * design->cluster > 1 ? layout->copies * chunk : 0;
    const double ends =
        c->layout.segments > 1 ? c->layout.segments * c->layout.segment_pieces / 32.0 : 0;
    return (Work){tasks * ((2 + finishing) * sums + c->accesses + 2 * shuffles) +
                      stores * (fit->store + added * fit->add_copy) + ends * fit->store_ends +
                      design->threads / 32.0 * fit->warp_start,
                  tasks * (c->accesses * c->turns + shuffles) + stores * (8 + added),
                  (design->cluster > 1) * fit->peer_byte * c->layout.space * 4};
}

// The busiest SM's: the waits of one block after another, or all its blocks' work.
static double work_clocks(const Product *product, const Layout *layout) {
    const NarrowCosts *fit = product->fit;
    const Design *design = &layout->design;
    const Work step = step_work(product, layout), store = store_work(product, layout);
    const double step_busy = busy_clocks(fit, step), store_busy = busy_clocks(fit, store);
    const double warps = design->threads / 32.0, steps = (double)layout->steps;
    const double step_alone = fit->step_wait + layout->halves * fit->halves_wait +
                              overlapped(step.issued / warps * fit->lone_issue,
                                         MAX(step_busy, step.arithmetic * 4 / warps), 0);
    const double stall = layout->steps > design->stages ? fit->latency / (design->stages - 1) : 0;
    const double block_alone = steps * (stall > 0 ? overlapped(step_alone, stall, 0) : step_alone) +
                               MAX(store.issued / warps * fit->lone_issue, store_busy) +
                               (design->cluster > 1) * fit->cluster_wait;
    const double warps_together = warps * (double)MIN(layout->in_turn, layout->resident);
    return overlapped((double)layout->waves * (block_alone + fit->latency) - fit->latency,
                      (double)layout->in_turn * (steps * step_busy + store_busy) *
                          (1 + fit->few_warps / warps_together) *
                          (design->cluster > 2 ? fit->cluster_loss : 1),
                      (double)layout->blocks * fit->block_start);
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
    const NarrowCosts *fit = product->fit;
    const WindowLayout *layout = &window->layout;
    return product->elements[operand] * moved_bytes(window, fit->memory_line, fit->memory_line) /
           (layout->items * layout->lines * layout->run);
}

// How much the memory slows under more loads than it takes to keep it busy.
static double flooding(const NarrowCosts *fit, const Layout *layout) {
    const Design *design = &layout->design;
    const int ahead = steps_ahead(layout->steps, design->stages);
    const double in_flight = 16.0 * (layout->a.chunks + layout->b.chunks) * ahead *
                             (double)MIN(layout->in_turn, layout->resident);
    return 1 + fit->flood_loss * MAX(in_flight / fit->flood_bytes - 1, 0) / (double)layout->waves;
}

// A cluster lies within one group of SMs, so large ones load those groups' paths unevenly.
static double bunching(const NarrowCosts *fit, int cluster) {
    return 1 + fit->bunch_loss * (cluster - 1);
}

// SMs share the memory evenly, so those with a block more finish it alone, at one SM's speed. That
// takes blocks too long to have all their loads in flight at once.
static double tail_clocks(const Product *product, const Layout *layout, double bytes) {
    if (layout->in_turn == 1 || layout->steps <= layout->design.stages)
        return 0;
    const int usable = narrow_usable_sms(product, layout->design.cluster);
    const double late_sms = (double)(layout->blocks - (layout->in_turn - 1) * usable);
    return bytes / (double)layout->blocks *
           MAX(product->fit->lone_sm_byte - late_sms * product->byte_clocks, 0);
}

// The slowest of the memory, the L2 and the busiest SM's path to it.
static double transfer_clocks(const Product *product, const Layout *layout) {
    const NarrowCosts *fit = product->fit;
    const Problem *problem = &product->request->problem;
    const Device *device = product->request->device;
    const double a = memory_bytes(product, OPERAND_A, &layout->a),
                 b = memory_bytes(product, OPERAND_B, &layout->b);
    // Each wave over a matrix reads all of the smaller operand, which the L2 may not hold.
    const double sweeps =
        MIN(a, b) / (double)problem->batch / layout->design.splits > (double)device->cache_bytes / 2
            ? (double)layout->waves / (double)problem->batch / layout->design.splits
            : 1;
    const double in_memory =
        (MAX(a, b) + MIN(a, b) * MAX(sweeps, 1)) * fit->read_byte +
        memory_bytes(product, OPERAND_C, &layout->c) * (fit->write_byte + problem_reads_c(problem));
    const double by_block =
        (double)layout->steps * (moved_bytes(&layout->a, fit->l2_line, fit->odd_line) +
                                 moved_bytes(&layout->b, fit->l2_line, fit->odd_line)) +
        moved_bytes(&layout->c, fit->l2_line, fit->odd_stored_line) / layout->design.cluster;
    return overlapped(in_memory * flooding(fit, layout) * bunching(fit, layout->design.cluster) *
                          product->byte_clocks,
                      (double)layout->blocks * by_block * fit->l2_byte * product->byte_clocks,
                      (double)layout->in_turn * by_block * fit->sm_byte) +
           tail_clocks(product, layout, in_memory);
}

double gather_clocks(const Product *product, int splits) {
    const NarrowCosts *fit = product->fit;
    return fit->gather + fit->gather_byte * product->byte_clocks * splits * product->sums.bytes *
                             product->elements[OPERAND_C];
}

double narrow_seconds(const Product *product, const Layout *layout) {
    const NarrowCosts *fit = product->fit;
    const Design *design = &layout->design;
    const double work = work_clocks(product, layout);
    const double transfer = transfer_clocks(product, layout);
    double clocks =
        fit->launch + overlapped(work, transfer, 0) +
        fit->exposed * MIN(work, transfer) / ((double)layout->steps * (double)layout->waves);
    if (product->request->problem.groups)
        clocks += fit->latency * (double)layout->waves; // of finding the group
    if (design->splits > design->cluster)
        clocks += gather_clocks(product, design->splits);
    return clocks / product->hertz;
}
