// From a design of `skinny` or `tiny` to its windows, shared memory and occupancy.
#include "lib/plan/narrow.h"

// One shared-memory instruction of a warp. A lane's number is read as digits, each of which moves
// it by some lines and some elements.
typedef struct {
    int width; // elements a lane
    struct {
        int base, lines, elements;
    } digits[4];
} Access;

// The most addresses that the first `together` lanes ask of one bank.
static int most_asked(const Access *access, const Window *window, int bytes, int together) {
    const int chunk = 16 / window->bytes, span = alignment_of(window->pitch, 8 * chunk);
    const int unit = MAX(MIN(access->width * bytes, 16), 4);
    int units[32], asked[32] = {0}, most = 0;
    for (int lane = 0; lane < together; lane++) {
        int line = 0, column = 0;
        for (int i = 0, rest = lane; i < 4 && access->digits[i].base; i++) {
            line += rest % access->digits[i].base * access->digits[i].lines;
            column += rest % access->digits[i].base * access->digits[i].elements;
            rest /= access->digits[i].base;
        }
        if (window->swizzle)
            column ^= (2 * line >> (window->swizzle - 1)) * chunk & (span - 1);
        units[lane] = (line * window->pitch + column) * bytes / unit;
        int first = 0;
        while (units[first] != units[lane])
            first++;
        int *count = &asked[units[lane] % (128 / unit)];
        *count += first == lane;
        most = MAX(most, *count);
    }
    return most;
}

// The banks serve 16-byte accesses by quarters of a warp, or by halves whose lanes share addresses.
static int bank_turns(const Access *access, const Window *window, int bytes) {
    if (access->width * bytes < 16)
        return most_asked(access, window, bytes, 32);
    return most_asked(access, window, bytes, 16) == 1 ? 2
                                                      : 4 * most_asked(access, window, bytes, 8);
}

static Window new_window(int bytes, int lines, int run, int64_t matrix_pitch) {
    const int chunk = 16 / bytes;
    Window window = {.bytes = bytes,
                     .lines = lines,
                     .run = run,
                     .is_whole = run == matrix_pitch,
                     .align = alignment_of(matrix_pitch | run, chunk)};
    const int per_line = CEIL_DIV(run + chunk - window.align, chunk);
    const int least = per_line * chunk;
    window.pitch = least + (int)((matrix_pitch - least) & (2 * chunk - 1));
    window.is_in_sectors = (matrix_pitch | run) * bytes % 32 == 0;
    if (window.is_whole)
        window.pitch = run;
    window.chunks = window.is_whole ? CEIL_DIV(lines * run, chunk) : lines * per_line;
    return window;
}

// Gives the window the swizzle or the padding that suits `access` best. Whole lines that are
// misaligned stay end to end: padding would cost each a further chunk.
static void pad_window(Window *window, const Access *access, int shared_bytes, bool is_input,
                       bool padded) {
    const int chunk = 16 / window->bytes;
    const bool is_aligned = window->align == chunk;
    window->turns = padded ? bank_turns(access, window, shared_bytes)
                           : MAX(MIN(access->width * shared_bytes, 16) / 8, 1);
    Window trial = *window;
    for (int i = 0; padded && i < 6 && (is_aligned || !window->is_whole); i++) {
        if (is_input && window->is_in_sectors)
            trial.swizzle++;
        else if (i < 3 || !is_input)
            trial.pitch += is_input ? 2 * chunk : chunk;
        trial.turns = bank_turns(access, &trial, shared_bytes);
        if (trial.turns < window->turns)
            *window = trial;
    }
    // A misaligned window starts late, and its last word is read with the next.
    window->space = ROUND_UP(
        window->lines * window->pitch + (window->is_in_sectors ? 0 : 3 * chunk), 8 * chunk);
}

// As lib/kernels/narrow/fragment.cuh reads it.
static Access warp_access(Window *window, bool k_major, int part) {
    const int bytes = window->bytes, chunk = 16 / bytes, per_word = MAX(4 / bytes, 1);
    if (window->align == chunk &&
        (k_major ? bytes <= 4 : bytes == 2 || (bytes == 1 && part % 16 == 0))) {
        window->accesses = CEIL_DIV(part, 16);
        return k_major || bytes == 2 ? (Access){chunk, {{16, 1, 0}}}
                                     : (Access){chunk, {{2, 1, 0}, {4, 4, 0}, {2, 2, 0}}};
    }
    window->accesses = part / 4 * (!k_major ? per_word : window->align < per_word ? 2 : 1);
    if (k_major)
        return (Access){per_word, {{4, 0, per_word}, {8, 1, 0}}};
    return (Access){1, {{4, per_word, 0}, {8, 0, 1}}};
}

// As lib/kernels/narrow/thread_worker.cuh reads it.
static Access thread_access(Window *window, const Layout *layout, bool is_a, bool k_major) {
    const Design *design = &layout->design;
    const int part = is_a ? layout->part_m : layout->part_n, slice = layout->slice;
    Access access = {alignment_of(k_major ? slice : part, window->align),
                     {{design->ways_n, 0, 0},
                      {design->ways_m, 0, 0},
                      {design->ways_k, k_major ? 0 : slice, k_major ? slice : 0},
                      {32, window->lines / design->items, 0}}};
    access.digits[is_a].lines = k_major;
    access.digits[is_a].elements = k_major ? 0 : access.width;
    window->accesses = part * slice / access.width;
    return access;
}

static Window operand_window(const Problem *problem, const Layout *layout, bool is_a, bool padded) {
    const Design *design = &layout->design;
    const bool k_major = is_k_major(problem, is_a ? OPERAND_A : OPERAND_B);
    const int64_t side = is_a ? problem->m : problem->n;
    const int extent = (int)MIN(side, is_a ? design->tile.m : design->tile.n);
    Window window =
        new_window(type_bytes(problem->type), design->items * (k_major ? extent : layout->depth),
                   k_major ? layout->depth : extent, k_major ? problem->k : side);
    const Access access =
        design->tensor ? warp_access(&window, k_major, is_a ? layout->part_m : layout->part_n)
                       : thread_access(&window, layout, is_a, k_major);
    window.accesses *= layout->halves ? 2 : 1;
    pad_window(&window, &access, window.bytes, true, padded);
    return window;
}

// Sets C's window, and returns the bytes of its staged copies.
static int lay_out_c(const Problem *problem, Layout *layout, bool padded) {
    const Design *design = &layout->design;
    const int bytes =
        design->splits > design->cluster ? sum_bytes(problem) : type_bytes(problem->out);
    const bool stages_sums = layout->copies * design->splits > 1 || problem->beta != 0;
    const int staged_bytes = stages_sums ? sum_bytes(problem) : bytes;
    const int rows = (int)MIN(problem->m, design->tile.m);
    Window *c = &layout->c;
    *c = new_window(bytes, design->items * rows, (int)MIN(problem->n, design->tile.n), problem->n);

    const int group = problem->b_transposed ? 1 : alignment_of(layout->part_n, layout->b.align);
    const Access by_warp = {MIN(2, c->align), {{4, 0, 2}, {8, 1, 0}}};
    const Access by_thread = {
        MIN(group, c->align),
        {{design->ways_n, 0, group},
         {design->ways_m, problem->a_transposed ? alignment_of(layout->part_m, layout->a.align) : 1,
          0},
         {design->ways_k, 0, 0},
         {32, rows, 0}}};
    const Access *access = design->tensor ? &by_warp : &by_thread;
    c->accesses = layout->part_m * layout->part_n / (design->tensor ? 32 : 1) / access->width;
    pad_window(c, access, staged_bytes, false, padded);
    return layout->copies * c->space * staged_bytes;
}

Type narrow_product_type(Type type) {
    return type == TYPE_F32 || type == TYPE_E4M3 ? TYPE_F16 : type;
}

int narrow_slice(const Problem *problem, const Design *design) {
    const int bytes = type_bytes(problem->type);
    if (design->tensor)
        return problem->type == TYPE_F32 ? 16 : MAX(32 / bytes, 8);
    // One load's worth, where an operand's loads run along K.
    const bool along_k = !problem->a_transposed || problem->b_transposed;
    const int part = design->tile.m / design->ways_m + design->tile.n / design->ways_n;
    return along_k ? alignment_of(problem->k, MIN(16 / bytes, part > 6 ? 4 : 8)) : 1;
}

// A generous guess, which __launch_bounds__ then enforces.
static int registers_of(const Problem *problem, const Layout *layout) {
    const int words = problem->type == TYPE_F64 ? 2 : 1;
    const int sums = layout->part_m * layout->part_n, sides = layout->part_m + layout->part_n;
    const int loads = (layout->a.chunks + layout->b.chunks) / layout->design.threads;
    const int fragments = layout->halves ? MAX(sides / 2 + 24, 4 * loads)
                                         : sides / 4 * (problem->type == TYPE_E4M3 ? 3 : 2);
    const int working =
        layout->design.tensor ? sums / 32 + fragments : sums + sides * MAX(layout->slice, 2);
    return ROUND_UP(36 + working * words + (layout->steps > 1 && !layout->halves ? 2 * loads : 0),
                    8);
}

bool narrow_lay_out(const Request *request, Design design, bool padded, Layout *layout) {
    const Problem *problem = &request->problem;
    const Device *device = request->device;
    const int merged = design.tensor ? 1 : MAX(32 / (design.ways_m * design.ways_n), 1);
    layout->design = design;
    layout->halves = design.tensor && problem->type == TYPE_F32;
    layout->part_m = design.tile.m / design.ways_m;
    layout->part_n = design.tile.n / design.ways_n;
    layout->slice = narrow_slice(problem, &design);
    layout->depth = (int)MIN(problem->k, design.tile.k);
    layout->copies = CEIL_DIV(design.ways_k, merged);
    layout->steps = CEIL_DIV(CEIL_DIV(problem->k, design.tile.k), design.splits);
    const double elements =
        (double)design.items * layout->depth *
        (double)(MIN(problem->m, design.tile.m) + MIN(problem->n, design.tile.n));
    Problem by_block = *problem;
    by_block.batch = CEIL_DIV(problem->batch, design.items);
    const double blocks = tile_count(&by_block, design.tile) * design.splits;
    if (elements > (double)device->shared_bytes_per_block || blocks > GRID_BLOCK_LIMIT)
        return false;
    layout->blocks = (int64_t)blocks;
    // A cluster must fit in one group of SMs, which leaves some of them over.
    const int usable = device->processors - (design.cluster > 2) * device->processors / 11;
    layout->in_turn = CEIL_DIV(layout->blocks, usable);

    layout->a = operand_window(problem, layout, true, padded);
    layout->b = operand_window(problem, layout, false, padded);
    const int loaded = design.stages * (layout->a.space + layout->b.space) * layout->a.bytes;
    const int staged = lay_out_c(problem, layout, padded);
    layout->shared_bytes = design.is_tiny ? loaded + staged : MAX(loaded, staged);
    layout->scratch = layout->shared_bytes;
    layout->shared_bytes += layout->halves * design.threads / 2;
    layout->registers = registers_of(problem, layout);

    const int reserved = device->arch >= 80 ? 1024 : 0; // shared memory that every block costs
    const int by_shared = (int)device->shared_bytes_per_sm / (layout->shared_bytes + reserved);
    const int by_registers = 65536 / (layout->registers * design.threads);
    const int by_threads = MIN(device->threads_per_sm / design.threads, 16);
    layout->resident = MIN(MIN(by_shared, by_registers), by_threads);
    // The loops over a thread's chunks are unrolled.
    const int most_chunks = MAX(layout->a.chunks + layout->b.chunks, layout->c.chunks);
    return layout->resident > 0 && layout->registers <= 256 && most_chunks <= 32 * design.threads &&
           (size_t)layout->shared_bytes <= device->shared_bytes_per_block;
}
