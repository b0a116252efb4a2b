// How long a wgmma kernel takes. Times are in clocks of an SM at its rated speed.
//
// The constants are a least-squares fit to some thousands of designs on random shapes on an H100.
#include "plan/estimate.h"
#include "plan/wgmma_design.h"

static const struct {
    double operand_a;     // what reading A adds to a narrow instruction
    double short_sum;     // adding 128 columns of short sums
    double slowdown;      // of the clock, with every SM's tensor cores at work
    double few_stages;    // the loss with under four
    double least_block;   // a block's barriers and waits
    double sm_rate;       // bytes a clock into an SM
    double multicast;     // how much dearer those are when multicast
    double gpc_rate;      // bytes a clock into a group of SMs
    double merged;        // the share of a group's repeated reads that the hardware merges
    double merged_skewed; // the same for blocks at different places along K
    double straddle_32, straddle_16; // how much dearer rows are that are only so aligned
    double block_blend;              // see blend()
    double tile;                     // starting and ending one
    double store, store_held;        // a byte of C
    double store_16, store_by_hand, store_narrow; // how much dearer those are
    double share, share_byte;               // joining a shared tile; each byte from each helper
    double launch_seconds, cluster_seconds; // the second for each doubling of the cluster
    double memory, memory_blend;
} fit = {
    .operand_a = 21.3,
    .short_sum = 135,
    .slowdown = 0.175,
    .few_stages = 0.0465,
    .least_block = 199,
    .sm_rate = 190,
    .multicast = 1.79,
    .gpc_rate = 497,
    .merged = 0.743,
    .merged_skewed = 1.39e-08,
    .straddle_32 = 1.08,
    .straddle_16 = 1.5,
    .block_blend = 4.48,
    .tile = 472,
    .store = 0.024,
    .store_held = 0.0271,
    .store_16 = 1.77,
    .store_by_hand = 5.84,
    .store_narrow = 0.215,
    .share = 2.07e+03,
    .share_byte = 0.0389,
    .launch_seconds = 1.65e-06,
    .cluster_seconds = 5.27e-08,
    .memory = 0.987,
    .memory_blend = 2.66,
};

// The SMs that share a path to the cache.
#define GPC_SIZE 17.6

// A maximum that feels the runners-up: the more so, the lower the power.
static double blend(double power, const double *times, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += pow(times[i], power);
    return pow(sum, 1 / power);
}

// What one SM receives of an operand for each block, weighted for misalignment.
static double strip_bytes(const Factors *factors, int tiles, int tile_rows) {
    const int loaded_rows = factors->k_major ? tile_rows : ROUND_UP(tile_rows, SLAB_ROWS);
    const double straddle = factors->pitch % ROW_BYTES == 0 ? 1
                            : factors->pitch % 32 == 0      ? fit.straddle_32
                                                            : fit.straddle_16;
    return (double)factors->rows / tiles / tile_rows * loaded_rows * ROW_BYTES * straddle;
}

// How many different ones `draws` random picks from `kinds` are expected to find.
static double distinct(double kinds, double draws) {
    return kinds * (1 - pow(1 - 1 / kinds, draws));
}

static double tensor_clocks(const Device *device, const Product *product, const Design *design) {
    const double n = design->tile_n, sms = design->clusters * design->cluster_m * design->cluster_n;
    const double instructions =
        (product->packed.scheme.kind == SCHEME_HALVES ? 6.0 : 4.0) * design->tile_m / SLAB_ROWS;
    const double adding =
        design->short_sum_blocks ? fit.short_sum * n / 128 / design->short_sum_blocks : 0;
    return (instructions * fmax(n / 2, fit.operand_a + n / 4) + adding) *
           (1 + fit.slowdown * sms / device->processors) *
           (design->stages < 4 ? 1 + fit.few_stages : 1);
}

static double block_clocks(const Device *device, const Product *product, const Design *design,
                           double merged) {
    const TileOrder *order = &design->order;
    const double a =
        strip_bytes(&product->packed.a, order->tiles_down * design->cluster_m, design->tile_m);
    const double b =
        strip_bytes(&product->packed.b, order->tiles_across * design->cluster_n, design->tile_n);
    const double into_sm = a * (design->cluster_n > 1 ? fit.multicast : 1) +
                           b * (design->cluster_m > 1 ? fit.multicast : 1);

    // A group's clusters lie scattered over the wave, so they have only some strips in common.
    const double in_group = fmax(1, design->clusters * GPC_SIZE / device->processors);
    const double tiles = fmin(design->clusters, (double)order->tiles_down * order->tiles_across *
                                                    (double)product->problem.batch);
    const double across = fmin(order->tiles_across, fmax(1, tiles / order->band_height)),
                 down = fmin(order->tiles_down, tiles / across);
    const double a_strips = distinct(fmax(1, design->clusters / across), in_group),
                 b_strips = distinct(fmax(1, design->clusters / down), in_group);
    const double into_group = a * design->cluster_m * (in_group - merged * (in_group - a_strips)) +
                              b * design->cluster_n * (in_group - merged * (in_group - b_strips));

    const double times[] = {tensor_clocks(device, product, design), into_sm / fit.sm_rate,
                            into_group / fit.gpc_rate, fit.least_block};
    return blend(fit.block_blend, times, COUNT_OF(times));
}

static double epilogue_clocks(const Product *product, const Design *design) {
    const TileOrder *order = &design->order;
    const double bytes = (double)product->c_pitch * (double)product->problem.m / order->tiles_down /
                         order->tiles_across / design->cluster_m / design->cluster_n;
    const double misaligned = product->c_pitch % 32 == 0   ? 1
                              : product->c_pitch % 16 == 0 ? fit.store_16
                                                           : fit.store_by_hand;
    const double narrow = 1 + fit.store_narrow * ((double)ROW_BYTES / design->chunk_width - 1);
    return fit.tile +
           bytes * misaligned * narrow * (design->held_chunks ? fit.store_held : fit.store);
}

static double factor_bytes(const Factors *factors) {
    return (double)factors->item_bytes * (double)factors->items;
}

double design_seconds(const Device *device, const Product *product, const Design *design) {
    const TileOrder *order = &design->order;
    const double block = block_clocks(device, product, design, fit.merged),
                 epilogue = epilogue_clocks(product, design);
    double clocks =
        ceil((double)order->whole_tiles / design->clusters) * (order->blocks * block + epilogue);
    if (order->share) {
        const bool in_step = order->blocks % order->share == 0;
        const double helpers = ceil((double)order->blocks / order->share) - in_step;
        clocks += order->share *
                      (in_step ? block : block_clocks(device, product, design, fit.merged_skewed)) +
                  epilogue * ceil((double)order->share / order->blocks) + fit.share +
                  fit.share_byte * helpers * design->tile_m * design->tile_n * sizeof(float);
    }
    const double bytes =
        factor_bytes(&product->packed.a) + factor_bytes(&product->packed.b) +
        (double)product->c_pitch * (double)product->problem.m * (double)product->problem.batch;
    const double times[] = {clocks / (1e6 * device->clock_mhz),
                            fit.memory * bytes / memory_rate(device)};
    return fit.launch_seconds + fit.cluster_seconds * log2(design->cluster_m * design->cluster_n) +
           blend(fit.memory_blend, times, COUNT_OF(times));
}
