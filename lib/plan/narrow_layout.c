// From a design of `skinny` or `tiny` to its windows, shared memory and occupancy.
#include "lib/plan/estimate.h"
#include "lib/plan/narrow_banks.h"

// A step that no element takes is made that of dense storage, which is the quickest to run.
static Stream stream_of(const Problem *problem, Operand operand) {
    const Matrix matrix = problem_matrix(problem, operand);
    const int bytes = type_bytes(problem_type(problem, operand));
    const int64_t length = matrix_line_length(matrix), lines = matrix_lines(matrix);
    const int64_t ld = lines > 1 ? matrix.ld : length;
    return (Stream){.bytes = bytes,
                    .length = length,
                    .ld = ld,
                    .stride = problem_items(problem, operand) > 1 ? matrix.stride : lines * ld,
                    .base_align = shared_power(problem->storage[operand].offset, 32 / bytes),
                    .is_written = operand == OPERAND_C};
}

Product narrow_product(const Request *request) {
    const Problem *problem = &request->problem;
    const Device *device = request->device;
    const double hertz = device->clock_mhz * 1e6, clocks = hertz * device->processors;
    Product product = {
        .request = request,
        .fit = &request_profile(request)->narrow,
        .k_major = {is_k_major(problem, OPERAND_A), is_k_major(problem, OPERAND_B)},
        .asked_splits = request_setting(request, "SPLITS", 0),
        .hertz = hertz,
        .byte_clocks = hertz / memory_rate(device),
        .multiply_clocks = {2 * clocks / peak_simt(device, problem->type),
                            2 * clocks / tensor_rate(device, narrow_product_type(problem->type))}};
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Matrix matrix = problem_matrix(problem, operand);
        const double item = (double)matrix.rows * (double)matrix.columns;
        const double further = (double)(problem_items(problem, operand) - 1);
        const double span =
            (double)matrix.ld * (double)matrix_lines(matrix) + further * (double)matrix.stride;
        product.streams[operand] = stream_of(problem, operand);
        product.elements[operand] = MIN(item * (double)problem->batch, span);
    }
    const int bytes = sum_bytes(problem);
    product.sums =
        (Stream){bytes, problem->n, problem->n, problem->m * problem->n, 32 / bytes, true};
    return product;
}

// With its lines as close together as they can be.
static void open_window(Window *window, const Stream *stream, bool halves, int items, int lines,
                        int run) {
    const WindowLayout bare = window_over(*stream, halves, items, lines, run);
    const int pitch = lines_may_join(*stream, bare) ? (int)stream->ld : pitch_apart(*stream, bare);
    window->stream = stream;
    window->layout = window_with(*stream, bare, pitch, 0);
}

static bool are_alike(const Window *left, const Window *right) {
    return left->stream == right->stream && left->layout.items == right->layout.items &&
           left->layout.lines == right->layout.lines && left->layout.run == right->layout.run &&
           left->layout.gap_limit == right->layout.gap_limit;
}

static void settle_window(Window *window, Operand operand, const Access *access,
                          Paddings *paddings) {
    if (paddings) {
        Window *last = &paddings->windows[operand];
        if (!are_alike(window, last) ||
            memcmp(access, &paddings->accesses[operand], sizeof *access) != 0) {
            *last = *window;
            paddings->accesses[operand] = *access;
            avoid_conflicts(last, access);
        }
        window->layout = last->layout;
        window->turns = last->turns;
    } else {
        window->turns = fewest_turns(access);
    }
    window->chunks =
        window->layout.segments * chunks_touched(window->layout, window->layout.segment_length);
}

// As lib/kernels/narrow/fragment.cuh reads it.
static Access warp_access(Window *window, bool k_major, int part) {
    const int bytes = window->stream->bytes, per_word = MAX(window->layout.chunk / 4, 1);
    if (reads_matrices(window->layout, k_major, part)) {
        window->accesses = CEIL_DIV(part, 16);
        return sides_interleave(window->layout, k_major, part)
                   ? (Access){16, bytes, {{2, .lines = 1}, {4, .lines = 4}, {2, .lines = 2}}}
                   : (Access){16, bytes, {{16, .lines = 1}}};
    }
    window->accesses = part / 4 * (!k_major ? per_word : window->layout.align < per_word ? 2 : 1);
    if (k_major)
        return (Access){per_word * bytes, bytes, {{4, .elements = per_word}, {8, .lines = 1}}};
    return (Access){bytes, bytes, {{4, .lines = per_word}, {8, .elements = 1}}};
}

// As lib/kernels/narrow/thread_worker.cuh reads it.
static Access thread_access(Window *window, const Layout *layout, bool is_a, bool k_major) {
    const Design *design = &layout->design;
    const int part = is_a ? layout->design.part_m : layout->design.part_n,
              slice = layout->design.slice;
    const int width = thread_load_width(window->layout, k_major, part, slice);
    Access access = {
        width * window->stream->bytes,
        window->stream->bytes,
        {{.base = design->ways_n},
         {.base = design->ways_m},
         {design->ways_k, .lines = k_major ? 0 : slice, .elements = k_major ? slice : 0},
         {32, .items = window->layout.items > 1}}};
    access.digits[is_a].lines = k_major;
    access.digits[is_a].elements = k_major ? 0 : width;
    window->accesses = part * slice / width;
    return access;
}

static void lay_out_input(const Product *product, Layout *layout, Operand operand,
                          Paddings *paddings) {
    const Problem *problem = &product->request->problem;
    const Design *design = &layout->design;
    const bool is_a = operand == OPERAND_A, k_major = product->k_major[operand];
    const int extent =
        (int)(is_a ? MIN(problem->m, design->tile.m) : MIN(problem->n, design->tile.n));
    Window *window = is_a ? &layout->a : &layout->b;
    open_window(window, &product->streams[operand], layout->halves, design->items,
                k_major ? extent : layout->depth, k_major ? layout->depth : extent);
    const Access access =
        design->tensor
            ? warp_access(window, k_major, is_a ? layout->design.part_m : layout->design.part_n)
            : thread_access(window, layout, is_a, k_major);
    window->accesses *= layout->halves ? 2 : 1;
    settle_window(window, operand, &access, paddings);
}

// How many neighbouring sides of an operand a thread takes.
static int thread_group(const Window *window, bool k_major, int part) {
    return k_major ? 1 : thread_load_width(window->layout, false, part, 0);
}

// Sets C's window, and returns the bytes of its staged copies.
static int lay_out_c(const Product *product, Layout *layout, Paddings *paddings) {
    const Problem *problem = &product->request->problem;
    const Design *design = &layout->design;
    const Stream *stream =
        design->splits > design->cluster ? &product->sums : &product->streams[OPERAND_C];
    const int bytes = stages_results(layout->copies, design->splits, problem_reads_c(problem))
                          ? stream->bytes
                          : product->sums.bytes;
    Window *c = &layout->c;
    open_window(c, stream, true, design->items, (int)MIN(problem->m, design->tile.m),
                (int)MIN(problem->n, design->tile.n));

    const int across = design->tensor ? 2
                                      : thread_group(&layout->b, product->k_major[OPERAND_B],
                                                     layout->design.part_n);
    const int down = thread_group(&layout->a, product->k_major[OPERAND_A], layout->design.part_m);
    const int width = MIN(across, c->layout.align), access_bytes = MIN(width * bytes, 16);
    const Access access = design->tensor
                              ? (Access){access_bytes, bytes, {{4, .elements = 2}, {8, .lines = 1}}}
                              : (Access){access_bytes,
                                         bytes,
                                         {{design->ways_n, .elements = across},
                                          {design->ways_m, .lines = down},
                                          {.base = design->ways_k},
                                          {32, .items = 1}}};
    c->accesses = layout->design.part_m * layout->design.part_n / (design->tensor ? 32 : 1) / width;
    settle_window(c, OPERAND_C, &access, paddings);
    return layout->copies * c->layout.space * bytes;
}

bool narrow_is_halved(Type type) {
    return type_part(type) == TYPE_F32;
}

Type narrow_product_type(Type type) {
    return narrow_is_halved(type) || type == TYPE_E4M3 ? TYPE_F16 : type;
}

int narrow_warp_slice(const Product *product) {
    return narrow_is_halved(product->request->problem.type)
               ? 16
               : MAX(32 / product->streams[OPERAND_A].bytes, 8);
}

static int thread_slice(const Product *product, int sides) {
    // One load's worth, where an operand's loads run along K.
    if (!product->k_major[OPERAND_A] && !product->k_major[OPERAND_B])
        return 1;
    const int chunk = 16 / product->streams[OPERAND_A].bytes;
    return shared_power(product->request->problem.k, MIN(chunk, sides > 6 ? 4 : 8));
}

Design narrow_design(const Product *product, bool tensor, int ways_m, int part_m, int ways_n,
                     int part_n) {
    const Problem *problem = &product->request->problem;
    const Tile tile = {ways_m * part_m, ways_n * part_n, 0};
    return (Design){.tensor = tensor,
                    .tile = tile,
                    .ways_m = ways_m,
                    .ways_n = ways_n,
                    .ways_k = 1,
                    .items = 1,
                    .splits = 1,
                    .cluster = 1,
                    .stages = 1,
                    .part_m = part_m,
                    .part_n = part_n,
                    .slice = tensor ? narrow_warp_slice(product)
                                    : thread_slice(product, part_m + part_n),
                    .tiles = CEIL_DIV(problem->m, tile.m) * CEIL_DIV(problem->n, tile.n)};
}

// A generous guess, which __launch_bounds__ then enforces.
static int registers_of(const Problem *problem, const Layout *layout) {
    const int words = sum_bytes(problem) / 4;
    const int sums = layout->design.part_m * layout->design.part_n,
              sides = layout->design.part_m + layout->design.part_n;
    const int loads = (layout->a.chunks + layout->b.chunks) / layout->design.threads;
    const int fragments = layout->halves ? MAX(sides / 2 + 24, 4 * loads / words)
                                         : sides / 4 * (problem->type == TYPE_E4M3 ? 3 : 2);
    const int working =
        layout->design.tensor ? sums / 32 + fragments : sums + sides * MAX(layout->design.slice, 2);
    return ROUND_UP(36 + working * words + (layout->steps > 1 && !layout->halves ? 2 * loads : 0),
                    8);
}

// A cluster must fit in one group of SMs, which leaves some of them over.
int narrow_usable_sms(const Product *product, int cluster) {
    const int sms = product->request->device->processors;
    return sms - (cluster > 2) * sms / 11;
}

bool narrow_lay_out(const Product *product, const Design *design, Paddings *paddings,
                    Layout *layout) {
    const Problem *problem = &product->request->problem;
    const Device *device = product->request->device;
    layout->design = *design;
    layout->halves = design->tensor && narrow_is_halved(problem->type);
    layout->depth = (int)MIN(problem->k, design->tile.k);
    layout->copies =
        design->ways_k /
        merged_workers(design->tensor, design->ways_m * design->ways_n, design->ways_k);
    layout->steps = CEIL_DIV(CEIL_DIV(problem->k, design->tile.k), design->splits);
    const double elements =
        (double)design->items * layout->depth *
        (double)(MIN(problem->m, design->tile.m) + MIN(problem->n, design->tile.n));
    const int64_t groups = CEIL_DIV(problem->batch, design->items);
    const double blocks = (double)design->tiles * (double)groups * design->splits;
    if (elements > (double)device->shared_bytes_per_block || blocks > GRID_BLOCK_LIMIT)
        return false;
    layout->blocks = (int64_t)blocks;
    const int usable = narrow_usable_sms(product, design->cluster);
    layout->in_turn = CEIL_DIV(layout->blocks, usable);

    lay_out_input(product, layout, OPERAND_A, paddings);
    lay_out_input(product, layout, OPERAND_B, paddings);
    const int staged = lay_out_c(product, layout, paddings);
    const int bias =
        (problem->epilogue != EPILOGUE_NONE) * layout->c.layout.run * layout->c.stream->bytes;
    layout->shared_bytes =
        shared_layout(design->is_tiny, design->stages, layout->a.layout, layout->b.layout, staged,
                      layout->halves * design->threads, bias)
            .bytes;
    layout->registers = registers_of(problem, layout);

    const int reserved = device->arch >= 80 ? 1024 : 0; // shared memory that every block costs
    const int by_shared = (int)device->shared_bytes_per_sm / (layout->shared_bytes + reserved);
    const int by_registers = 65536 / (layout->registers * design->threads);
    const int by_threads = MIN(device->threads_per_sm / design->threads, 16);
    layout->resident = MIN(MIN(by_shared, by_registers), by_threads);
    layout->waves = CEIL_DIV(layout->in_turn, MAX(layout->resident, 1));
    // The loops over a thread's chunks are unrolled.
    const int most_chunks = MAX(layout->a.chunks + layout->b.chunks, layout->c.chunks);
    return layout->resident > 0 && layout->registers <= 256 &&
           most_chunks <= 32 * design->threads &&
           (size_t)layout->shared_bytes <= device->shared_bytes_per_block;
}

Layout narrow_typical_layout(const Product *product, Operand operand, bool tensor, int ways,
                             int part) {
    const Problem *problem = &product->request->problem;
    const int ways_m = operand == OPERAND_A ? ways : 2, ways_n = operand == OPERAND_B ? ways : 2;
    Layout layout = {.design = narrow_design(product, tensor, ways_m, part, ways_n, part),
                     .depth = (int)MIN(problem->k, 64),
                     .halves = tensor && narrow_is_halved(problem->type)};
    layout.design.ways_k = WARP_THREADS;
    lay_out_input(product, &layout, operand, NULL);
    return layout;
}
