#include "lib/plan/narrow_rough.h"

// What a block usually turns out to have: the bytes of a k-step, of the deepest, and of all stages.
#define STEP_BYTES (24 << 10)
#define MOST_STEP_BYTES (48 << 10)
#define STAGES_BYTES (72 << 10)

Cover rough_cover(const Product *product, Operand operand, bool tensor, int ways, int part) {
    const NarrowCosts *fit = product->fit;
    const Problem *problem = &product->request->problem;
    const int64_t side = operand == OPERAND_A ? problem->m : problem->n;
    const int tile = ways * part;
    const Layout layout = narrow_typical_layout(product, operand, tensor, ways, part);
    const Window *window = operand == OPERAND_A ? &layout.a : &layout.b;
    const bool k_major = product->k_major[operand], is_odd = !window->layout.is_in_sectors;
    const bool each_k_starts = !k_major && !lines_may_join(*window->stream, window->layout);
    const double extent = (double)MIN(side, tile), start = fit->l2_line + is_odd * fit->odd_line;
    const int64_t tiles = CEIL_DIV(side, tile);
    const int bytes = window->stream->bytes;
    const Work reading = reading_work(product, tensor, window, part, layout.design.slice);
    return (Cover){
        .tensor = tensor,
        .ways = ways,
        .part = part,
        .tiles = (double)tiles,
        .extent = extent,
        .reading = work_plus((Work){0}, 1.0 / layout.design.slice, reading),
        .loading =
            work_plus((Work){0}, 1.0 / layout.depth, loading_work(fit, window, layout.halves)),
        .multiplying = multiplying_work(product, tensor),
        .k_bytes = extent * bytes + each_k_starts * start,
        .step_bytes = k_major * extent * start,
        .memory_bytes = product->elements[operand] *
                        (bytes + each_k_starts * fit->memory_line * (1 + is_odd) / extent)};
}

static double tiles_of(const Product *product, const Cover *row, const Cover *column) {
    return row->tiles * column->tiles * (double)product->request->problem.batch;
}

static double warps_across(const Cover *row, const Cover *column) {
    return row->ways * column->ways * (row->tensor ? 1 : 1.0 / WARP_THREADS);
}

// Of one tile, for each k.
static Work work_of(const Cover *row, const Cover *column) {
    const Work warp = work_plus(work_plus(row->reading, 1, column->reading),
                                row->part * column->part, row->multiplying);
    return work_plus(work_plus(row->loading, 1, column->loading), warps_across(row, column), warp);
}

// One tile's part of C.
typedef struct {
    double bytes, starts; // `starts` are its lines, unless they join
    int align;            // in bytes, up to a sector
} Stores;

static Stores stores_of(const Product *product, const Cover *row, const Cover *column) {
    const Stream *c = &product->streams[OPERAND_C];
    return (Stores){row->extent * column->extent * c->bytes,
                    column->tiles > 1 || c->ld > c->length ? row->extent : 0,
                    shared_power((c->ld | (int64_t)column->extent | c->base_align) * c->bytes, 32)};
}

// The fourth power of the clocks that moving all bytes takes.
static double transfer_of(const Product *product, const Cover *row, const Cover *column,
                          Stores stores, double steps) {
    const NarrowCosts *fit = product->fit;
    const Problem *problem = &product->request->problem;
    const bool is_odd = stores.align < 32;
    const double by_tile = (double)problem->k * (row->k_bytes + column->k_bytes) +
                           (steps > 1) * steps * (row->step_bytes + column->step_bytes) +
                           stores.bytes +
                           stores.starts * (fit->l2_line + is_odd * fit->odd_stored_line);
    const double c = product->elements[OPERAND_C] * product->streams[OPERAND_C].bytes *
                     (1 + stores.starts * fit->memory_line * (1 + is_odd) / stores.bytes);
    const double in_memory = (row->memory_bytes + column->memory_bytes) * fit->read_byte +
                             c * (fit->write_byte + problem_reads_c(problem));
    return fourth_power(in_memory * product->byte_clocks) +
           fourth_power(tiles_of(product, row, column) * by_tile * fit->l2_byte *
                        product->byte_clocks);
}

// One tile, before K is split.
typedef struct {
    double tiles, steps, resident;
    double busy, store, step_wait; // clocks
    double transfer;
} Outline;

static double clocks_with(const Product *product, const Outline *outline, int splits,
                          bool gathers) {
    const NarrowCosts *fit = product->fit;
    const double usable = narrow_usable_sms(product, gathers ? 1 : splits);
    const double in_turn = ceil(outline->tiles * splits / usable);
    const double block = outline->busy / splits + outline->store;
    const double alone = block + MAX(outline->steps / splits, 1) * outline->step_wait +
                         (splits > 1 && !gathers) * fit->cluster_wait;
    const double waves = MAX(in_turn / outline->resident, 1);
    const double work = fourth_power(waves * (alone + fit->latency) - fit->latency) +
                        fourth_power(in_turn * block * fit->cluster_loss) +
                        fourth_power(outline->tiles * fit->block_start);
    return fit->launch + fourth_root(work + outline->transfer) +
           (gathers ? gather_clocks(product, splits) : 0);
}

// Of no split, a cluster of each size, and a block on each SM with a second kernel.
static Guess best_split(const Product *product, const Outline *outline, double input_bytes) {
    const Device *device = product->request->device;
    const double share = device->processors / outline->tiles;
    const int most = (int)MIN(4 * share, input_bytes / 4096);
    Guess best = {clocks_with(product, outline, 1, false), 1, false};
    int splits = 1;
    while (device->arch >= 90 && 2 * splits <= MIN(most, CLUSTER_LIMIT)) {
        splits *= 2;
        const double clocks = clocks_with(product, outline, splits, false);
        if (clocks < best.seconds)
            best = (Guess){clocks, splits, false};
    }
    const int filling = MIN((int)share, most);
    const double clocks =
        filling > splits ? clocks_with(product, outline, filling, true) : INFINITY;
    if (clocks < best.seconds)
        best = (Guess){clocks, filling, true};
    best.seconds /= product->hertz;
    return best;
}

static Guess guess_of(const Product *product, bool is_tiny, const Cover *row, const Cover *column,
                      Work by_k) {
    const NarrowCosts *fit = product->fit;
    const Problem *problem = &product->request->problem;
    const Device *device = product->request->device;
    const bool tensor = row->tensor;
    const int slice = tensor ? narrow_warp_slice(product) : 1;
    const double k = (double)((problem->k + slice - 1) & -slice);
    const double input_bytes =
        k * (row->extent + column->extent) * product->streams[OPERAND_A].bytes;
    const Stores stores = stores_of(product, row, column);
    // skinny has a few warps even on the smallest tile, and those of threads then shuffle their
    // sums.
    const double across = warps_across(row, column);
    const double warps = is_tiny ? across : MAX(across, k >= 16 ? 4 : 2);
    const double sums = row->part * column->part / (tensor ? 32.0 : 1);
    const double staging = sums * (across < 1 && !is_tiny ? 6 : 2.5) + fit->warp_start;
    const double registers = warps * WARP_THREADS * (48 + 1.5 * sums * product->sums.bytes / 4);
    const double shared_bytes =
        MIN(MAX(MIN(input_bytes, STAGES_BYTES), stores.bytes), (double)device->shared_bytes_per_sm);
    Outline outline = {
        .tiles = tiles_of(product, row, column),
        .steps = is_tiny || input_bytes <= MOST_STEP_BYTES ? 1 : input_bytes / STEP_BYTES,
        .resident =
            MIN(MIN((double)device->shared_bytes_per_sm / shared_bytes, 65536 / registers), 16),
        .busy = k * busy_clocks(fit, by_k),
        .store = fit->issue * (warps * staging + stores.bytes / 512 * fit->store +
                               (stores.align < 16) * stores.starts * fit->store_ends / 4),
        .step_wait =
            fit->step_wait + (tensor && narrow_is_halved(problem->type)) * fit->halves_wait};
    outline.transfer = transfer_of(product, row, column, stores, outline.steps);
    if (!is_tiny)
        return best_split(product, &outline, input_bytes);
    // A block takes as many items as hide its waits.
    const double item = outline.busy + outline.store;
    const double work = fourth_power(item + outline.step_wait) +
                        fourth_power(ceil(outline.tiles / device->processors) * item);
    return (Guess){(fit->launch + fourth_root(work + outline.transfer)) / product->hertz, 1, false};
}

Guess rough_guess(const Product *product, bool is_tiny, const Cover *row, const Cover *column,
                  double limit) {
    const NarrowCosts *fit = product->fit;
    const Work by_k = work_of(row, column);
    const double busy = MAX(MAX(by_k.issued * fit->issue, by_k.turns), by_k.arithmetic);
    const double all = tiles_of(product, row, column) * (double)product->request->problem.k * busy;
    if (all >= (limit * product->hertz - fit->launch) * product->request->device->processors)
        return (Guess){.seconds = INFINITY};
    return guess_of(product, is_tiny, row, column, by_k);
}
