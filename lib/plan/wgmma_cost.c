// How long a wgmma kernel takes.
#include "lib/plan/estimate.h"
#include "lib/plan/wgmma_design.h"

// The SMs that share a path to the cache.
#define GPC_SIZE 17.6
// How long a kernel takes to settle.
#define FIRST_STEPS 16

// A maximum that feels the runners-up, as their seventh powers do.
static double blend(const double *times, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        const double cube = times[i] * times[i] * times[i];
        sum += cube * cube * times[i];
    }
    return pow(sum, 1.0 / 7);
}

// The same with a power of 8, which is never more.
static double least_blend(double x, double y, double z) {
    x *= x, y *= y, z *= z;
    x *= x, y *= y, z *= z;
    return sqrt(sqrt(sqrt(x * x + y * y + z * z)));
}

// What one SM receives of an operand for each k-step, weighted for misalignment.
static double strip_bytes(const WgmmaCosts *fit, const Factors *factors, int tiles, int tile_rows) {
    const int loaded = loaded_rows(tile_rows, factors->k_major);
    const double straddle = loaded != tile_rows               ? fit->part_slab
                            : factors->alignment == ROW_BYTES ? 1
                            : factors->alignment < 32         ? fit->straddle_16
                            : factors->k_major                ? fit->straddle_32
                                                              : fit->straddle_across;
    return (double)factors->rows / tiles / tile_rows * loaded * ROW_BYTES * straddle;
}

static double a_bytes(const Product *product, const Design *design) {
    return strip_bytes(product->fit, &product->packed.a,
                       design->order.tiles_down * design->cluster_m, design->tile_m);
}

static double b_bytes(const Product *product, const Design *design) {
    return strip_bytes(product->fit, &product->packed.b,
                       design->order.tiles_across * design->cluster_n, design->tile_n);
}

// How many different ones `draws` random picks from `kinds` are expected to find.
static double distinct(double kinds, double draws) {
    return kinds * (1 - pow(1 - 1 / kinds, draws));
}

static double busy_share(const Device *device, const Design *design) {
    return (double)design->clusters * design->cluster_m * design->cluster_n / device->processors;
}

// For instructions that are `n` wide.
static double block_scale_clocks(const Product *product, const Design *design, double n) {
    const WgmmaCosts *fit = product->fit;
    if (product->problem.scaling != SCALING_BLOCK)
        return 0;
    const double slab = product->transposed
                            ? fit->scaled_column * n
                            : fit->scale_segment * n / scale_segment(design->tile_n);
    return fit->block_scales * design->consumers / 2 + slab * design->tile_m / SLAB_ROWS;
}

static double tensor_clocks(const Product *product, const Design *design, double busy_share) {
    const WgmmaCosts *fit = product->fit;
    const bool two_slabs = design->tile_m == 4 * SLAB_ROWS;
    const double n =
        product->problem.groups && product->transposed ? design->cut.height : design->tile_n;
    const double instructions =
        (product->packed.scheme.kind == SCHEME_HALVES ? 6.0 : 4.0) * design->tile_m / SLAB_ROWS;
    double aside = !has_a_in_registers(product) ? 0
                   : product->packed.a.uncut    ? fit->cutting * pow(128 / n, fit->cut_hidden)
                   : design->promotion_steps    ? fit->fragments_promoted
                                                : fit->fragments;
    aside *= (double)design->tile_m / SLAB_ROWS;
    if (design->promotion_steps)
        aside += fit->promotion * (two_slabs ? fit->promotion_by_slab : 1) * n / 128 /
                 design->promotion_steps;
    const double clocks = instructions * MAX(n / 2, fit->operand_a + n / 4) +
                          aside * (design->consumers == 1 ? fit->lone_consumer : 1) +
                          block_scale_clocks(product, design, n);
    return clocks * (1 + fit->slowdown * busy_share) *
           (design->stages < 4 ? 1 + fit->few_stages : 1) *
           (two_slabs                                              ? 1 + fit->two_slabs
            : design->consumers == 3 && product->c.alignment >= 16 ? 1 + fit->three_consumers
                                                                   : 1);
}

// `a` and `b` are a cluster's bytes. A group's clusters lie scattered over the wave, so they have
// only some strips in common, and none unless they are in step along K.
static double gpc_bytes(const Device *device, const Product *product, const Design *design,
                        double a, double b, bool in_step) {
    const TileOrder *order = &design->order;
    const double members = MAX(1, design->clusters * GPC_SIZE / device->processors);
    if (!in_step)
        return members * (a + b);
    const double tiles = MIN(design->clusters, (double)order->tiles_down * order->tiles_across *
                                                   (double)product->problem.batch);
    const double across = MIN(order->tiles_across, MAX(1, tiles / order->band_height)),
                 down = MIN(order->tiles_down, tiles / across);
    return a * distinct(MAX(1, design->clusters / across), members) +
           b * distinct(MAX(1, design->clusters / down), members);
}

// Multicast reads are never merged with others.
static double neighbour_bytes(const WgmmaCosts *fit, const Design *design, double a, double b) {
    const TileOrder *order = &design->order;
    const double size = design->cluster_m * design->cluster_n,
                 members = MAX(1, fit->neighbours / size);
    const double across = MIN(order->tiles_across, members / MIN(members, order->band_height)),
                 down = MIN(order->tiles_down, members / across);
    const double a_reads = members - (design->cluster_n > 1 ? 0 : fit->merged) * (members - down);
    const double b_reads = members - (design->cluster_m > 1 ? 0 : fit->merged) * (members - across);
    return (a * a_reads + b * b_reads) * fit->neighbours / (members * size);
}

// TMA is slow to fill lines with zeros. `parts` blocks share the work.
static double filling_clocks(const WgmmaCosts *fit, const Factors *factors, int parts) {
    const int line = line_length(factors);
    return factors->k_major || factors->rows >= line ? 0 : fit->part_line * line / 64 / parts;
}

// What a k-step takes however little it moves.
static double waiting_clocks(const WgmmaCosts *fit, const Design *design) {
    return fit->least_step + (design->promotion_steps == 1) * fit->promotion_wait;
}

// With `least`, a lower bound that is far quicker to work out.
static double step_clocks(const Device *device, const Product *product, const Design *design,
                          bool in_step, bool least) {
    const WgmmaCosts *fit = product->fit;
    const double a = a_bytes(product, design), b = b_bytes(product, design);
    const double cluster_a = a * design->cluster_m, cluster_b = b * design->cluster_n;
    const double busy = busy_share(device, design), tensor = tensor_clocks(product, design, busy);
    const double waiting = waiting_clocks(fit, design) +
                           filling_clocks(fit, &product->packed.a, design->cluster_n) +
                           filling_clocks(fit, &product->packed.b, design->cluster_m);
    if (least)
        return least_blend(tensor, (a + b) / fit->sm_rate, waiting);
    const double times[] = {tensor, (a + b) / fit->sm_rate,
                            gpc_bytes(device, product, design, cluster_a, cluster_b, in_step) /
                                fit->gpc_rate,
                            neighbour_bytes(fit, design, cluster_a, cluster_b) *
                                pow(busy, fit->spread) / fit->neighbour_rate,
                            waiting};
    return blend(times, COUNT_OF(times));
}

static double starting_clocks(const Product *product, const Design *design) {
    const WgmmaCosts *fit = product->fit;
    const double a = a_bytes(product, design), b = b_bytes(product, design);
    const bool is_pair = design->cluster_m * design->cluster_n == 2;
    const double multicast =
        is_pair ? MIN(design->order.k_steps, FIRST_STEPS) * (design->cluster_n > 1 ? a : b) : 0;
    return (a / design->cluster_n + b / design->cluster_m) / fit->first_rate +
           fit->pair_byte * multicast;
}

static double epilogue_clocks(const Product *product, const Design *design) {
    const WgmmaCosts *fit = product->fit;
    const TileOrder *order = &design->order;
    const double bytes = (double)product->c.line_bytes * (double)stored_c_rows(product) /
                         order->tiles_down / order->tiles_across / design->cluster_m /
                         design->cluster_n;
    const double misaligned = product->c.alignment == 32   ? 1
                              : product->c.alignment == 16 ? fit->store_16
                                                           : fit->store_by_sectors;
    const double narrow =
        product->transposed ? fit->store_transposed
                            : 1 + fit->store_narrow * ((double)ROW_BYTES / design->chunk_width - 1);
    const double held = (double)design->held_chunks / design->chunks;
    const double activation = product->problem.epilogue == EPILOGUE_BIAS_GELU
                                  ? fit->gelu * design->tile_m * design->tile_n
                                  : 0;
    return activation + fit->held_late * MAX(0, design->held_chunks - order->k_steps) + fit->tile +
           fit->chunk * design->chunks +
           (product->c.alignment < 32 ? fit->ragged_row * design->tile_m : 0) +
           bytes * misaligned * narrow * (held * fit->store_held + (1 - held) * fit->store);
}

static double c_passes(const Product *product, const Design *design) {
    const WgmmaCosts *fit = product->fit;
    if (product->problem.beta == 0)
        return 1;
    const double passes = design->old_c_stages                    ? fit->ring_c
                          : !product->adds_to_c                   ? fit->read_c
                          : type_bytes(product->problem.out) == 2 ? fit->added_c_16
                                                                  : fit->added_c;
    return passes * (design->ping_pong ? 1 : fit->bunched_c);
}

static double least_memory_seconds(const Device *device, const Product *product,
                                   const Design *design) {
    const double c_bytes = (double)product->c.line_bytes * (double)stored_c_rows(product) *
                           (double)product->problem.batch;
    const double used = used_share_of_groups(stored_c_rows(product), product->problem.groups);
    const double bytes = product->packed.a.bytes * (product->transposed ? used : 1) +
                         product->packed.b.bytes * (product->transposed ? 1 : used) +
                         c_bytes * c_passes(product, design);
    // A transposed C of 16 bits leaves in single sectors, which the cache takes only so fast.
    const bool is_in_sectors = product->transposed && type_bytes(product->problem.out) == 2;
    return MAX(bytes, is_in_sectors * c_bytes * product->fit->store_transposed) /
           memory_rate(device);
}

// Of the sums that stream-K's clusters write for each other, and then read.
static double partial_bytes(const Design *design) {
    const TileOrder *order = &design->order;
    if (!order->share)
        return 0;
    const double clusters = ceil((double)order->stream_k_steps / order->share),
                 tiles = (double)order->stream_k_steps / order->k_steps;
    // A cluster that starts where a tile starts has nothing to hand over.
    const double senders = clusters - (order->k_steps % order->share ? 1 : tiles);
    return 2 * senders * design->cluster_m * design->cluster_n * design->tile_m * design->tile_n *
           sizeof(float);
}

static double memory_seconds(const Device *device, const Product *product, const Design *design) {
    const WgmmaCosts *fit = product->fit;
    // Lone blocks spread over the pairs of SMs; a cluster's fill them.
    const double busy_pairs =
        busy_share(device, design) * (design->cluster_m * design->cluster_n > 1 ? 1 : 2);
    return (fit->memory + fit->idle_pairs * MAX(0, 1 - busy_pairs)) *
           (least_memory_seconds(device, product, design) +
            partial_bytes(design) / memory_rate(device));
}

// With `least`, by the next whole powers up, which are quick and never more.
static double nearness_of(const WgmmaCosts *fit, double compute, double memory, bool least) {
    const double ratio = MIN(compute, memory) / MAX(compute, memory), square = ratio * ratio;
    if (least)
        return square * square * (compute > memory ? 1 : square);
    return pow(ratio, compute > memory ? fit->compute_bound : fit->memory_bound);
}

// In the time of an average tile. Where they differ, the last ends half a tile late on average.
static double waves_of(const Product *product, const Design *design) {
    const double load = (double)design->order.whole_tiles / design->clusters;
    if (!product->problem.groups || !load)
        return ceil(load);
    const double longest = design->cut.highest / design->cut.height;
    const double even = MIN(1, 1 / (longest * longest));
    return MAX(sqrt(longest), even * ceil(load) + (1 - even) * (load + 0.5));
}

// The two costs of stream-K are least where they are equal: a longer share, and more peers to add.
int least_share(const Device *device, const Product *product, const Design *design) {
    const WgmmaCosts *fit = product->fit;
    const double k_step = step_clocks(device, product, design, true, true);
    const double join = fit->share_byte * design->tile_m * design->tile_n * sizeof(float);
    return (int)ceil(
        MAX(sqrt(design->order.k_steps * join / k_step), (fit->share + join) / k_step / 2));
}

// A grouped product launches on every SM, and must fetch its groups' sizes before anything else.
static double launching_seconds(const Device *device, const Product *product,
                                const Design *design) {
    const WgmmaCosts *fit = product->fit;
    const bool has_groups = product->problem.groups;
    return fit->launch_seconds * (has_groups ? 2 : 1) +
           (has_groups || busy_share(device, design) > 0.5 ? fit->late_seconds : 0) +
           (product->packed.a.uncut ? fit->uncut_seconds : 0) +
           fit->cluster_seconds * __builtin_ctz(design->cluster_m * design->cluster_n);
}

static double seconds_of(const Device *device, const Product *product, const Design *design,
                         bool least) {
    const WgmmaCosts *fit = product->fit;
    const TileOrder *order = &design->order;
    const double k_step = step_clocks(device, product, design, true, least);
    const double whole_epilogue = epilogue_clocks(product, design);
    // In ping-pong the other consumer's tile hides the storing of each but the last.
    const double epilogue = design->ping_pong
                                ? MAX(fit->tile, (whole_epilogue - order->k_steps * k_step) / 2)
                                : whole_epilogue;
    const double old_c = fit->old_c_stage * design->old_c_stages * (design->ping_pong ? 2 : 1);
    double clocks = waves_of(product, design) * (order->k_steps * k_step + epilogue + old_c);
    double unhidden = starting_clocks(product, design) + whole_epilogue - epilogue;
    if (order->share) {
        const bool in_step = order->k_steps % order->share == 0;
        const double peers = ceil((double)order->k_steps / order->share) - in_step;
        clocks += order->share * (in_step ? k_step
                                          : step_clocks(device, product, design, false, least) *
                                                (1 + fit->out_of_step)) +
                  epilogue * ceil((double)order->share / order->k_steps);
        unhidden +=
            fit->share + fit->share_byte * peers * design->tile_m * design->tile_n * sizeof(float);
    }
    const double hertz = 1e6 * device->clock_mhz;
    const double compute = clocks / hertz, memory = memory_seconds(device, product, design);
    const double nearness = nearness_of(fit, compute, memory, least);
    return launching_seconds(device, product, design) +
           MAX(compute, memory) * (1 + fit->overlap * nearness) + unhidden / hertz;
}

double design_seconds(const Device *device, const Product *product, const Design *design) {
    return seconds_of(device, product, design, false);
}

double design_least_seconds(const Device *device, const Product *product, const Design *design) {
    return seconds_of(device, product, design, true);
}

// The better of whole tiles in waves, and of the best that stream-K could do.
double tile_least_seconds(const Device *device, const Product *product, const Design *design) {
    const WgmmaCosts *fit = product->fit;
    const Problem *problem = &product->problem;
    const double down = tiles_down(product, design, 1), across = tiles_across(product, design, 1);
    const double load = down * across * (double)problem->batch / device->processors,
                 waves = problem->groups ? MAX(load, 1) : ceil(load);
    const double ends = fit->tile + fit->chunk * design->chunks * !design->ping_pong,
                 hertz = 1e6 * device->clock_mhz;
    const double memory = fit->memory * least_memory_seconds(device, product, design) * hertz;
    const double tile =
        (double)product_k_steps(product) *
        least_blend(tensor_clocks(product, design, MIN(load, 1)), 0, waiting_clocks(fit, design));
    const double whole = MAX(memory, waves * (tile + ends));
    // Each further cluster on a tile shortens the pieces, and adds one to join.
    const double join = fit->share_byte * design->tile_m * design->tile_n * sizeof(float);
    const double ways = MAX(1, MIN(1 / load, sqrt(tile / join)));
    const double streamed =
        fit->share + MAX(memory + join, (load > 1 ? load * tile : tile / ways) + waves * ends +
                                            join * MAX(1, ways - 1));
    return fit->launch_seconds + (load > 0.5 ? fit->late_seconds : 0) +
           MIN(whole, streamed) / hertz;
}
