#include "tool/diagnose/tiles.h"

#include <stdlib.h>

#define WARP_SIZE 32
// A kernel that misplaces a few elements still shows its tiling.
#define COVERED_SHARE 0.99

static int64_t threads_of(Dim block) {
    return (int64_t)block.x * block.y * block.z;
}

static void insert_block(Blocks *blocks, int place, int64_t x, int64_t y) {
    const Dim block = {(unsigned)x, (unsigned)y, 1};
    int old = 0;
    while (old < blocks->count && !dim_equal(blocks->list[old], block))
        old++;
    if (x < 1 || y < 1 || x * y > THREAD_LIMIT || old < place || old == BLOCK_LIMIT)
        return;
    blocks->count = MAX(blocks->count, old + 1);
    memmove(&blocks->list[place + 1], &blocks->list[place], (old - place) * sizeof block);
    blocks->list[place] = block;
}

static void add_block(Blocks *blocks, int64_t x, int64_t y) {
    insert_block(blocks, blocks->count, x, y);
}

// The side of two square tiles, perhaps padded, that fill the kernel's shared memory; or 0.
static int shared_side(const Subject *subject) {
    const size_t elements = subject->static_shared / type_bytes(subject->problem.type);
    for (size_t side = 2; side * side <= THREAD_LIMIT; side++)
        for (size_t padded = 0; padded <= 2; padded++)
            if (elements == (2 * side + padded) * side)
                return (int)side;
    return 0;
}

// Too many threads overrun shared memory, and a crash costs a worker. So a kernel that cannot adapt
// to its block starts small.
static void add_planes(Blocks *blocks, const Subject *subject, int64_t side) {
    static const int others[][2] = {{32, 32}, {16, 16}, {8, 8},  {32, 8}, {32, 4}, {16, 8},
                                    {32, 16}, {8, 32},  {8, 16}, {32, 2}, {64, 4}, {128, 4}};
    const Signature *signature = &subject->signature;
    const int bound = signature->max_threads, root = (int)lround(sqrt(bound));
    const int tile = shared_side(subject), first = signature->uses_block_dim ? USUAL_SIDE : 8;
    const int width = bound && root * root == bound ? root : WARP_SIZE;
    blocks->hinted[0] = (Dim){width, bound / width, 1};
    blocks->hinted[1] = (Dim){tile, tile, 1};
    add_block(blocks, width, bound / width);
    if (tile < first)
        add_block(blocks, tile, tile);
    if (!tile && (side <= USUAL_SIDE || !signature->uses_block_y))
        add_block(blocks, side, side);
    add_block(blocks, first, first);
    add_block(blocks, tile, tile);
    if (!subject->static_shared)
        add_block(blocks, WARP_SIZE, 8);
    for (int i = 0; i < COUNT_OF(others); i++)
        add_block(blocks, others[i][0], others[i][1]);
}

static void add_lines(Blocks *blocks, const Subject *subject, int64_t side) {
    static const int adapting[] = {256, 512, 128, 64, 1024};
    const Signature *signature = &subject->signature;
    const int tile = shared_side(subject);
    blocks->hinted[0] = (Dim){signature->max_threads, 1, 1};
    blocks->hinted[1] = (Dim){tile * tile, 1, 1};
    // A place for each thread, as a reduction has.
    blocks->hinted[2] =
        (Dim){subject->static_shared / type_bytes(type_info(subject->problem.type)->sum), 1, 1};
    add_block(blocks, signature->max_threads, 1);
    if (!signature->uses_block_x)
        add_block(blocks, side * side, 1);
    if (!signature->uses_block_dim && !subject->uses_shared)
        add_block(blocks, side, 1);
    for (int i = 0; i < COUNT_OF(adapting) && signature->uses_block_dim; i++)
        add_block(blocks, adapting[i], 1);
    // A lone warp would hide a missing barrier.
    const bool needs_warps =
        signature->uses_block_dim && subject->uses_shared && signature->uses_barrier;
    for (int threads = needs_warps ? 2 * WARP_SIZE : WARP_SIZE; threads <= THREAD_LIMIT;
         threads *= 2)
        add_block(blocks, threads, 1);
    add_block(blocks, (int64_t)tile * tile, 1);
    for (int i = 0; i < CONSTANT_LIMIT && signature->constants[i] >= 2 * WARP_SIZE; i++)
        add_block(blocks, signature->constants[i], 1);
}

Blocks usual_blocks(const Subject *subject, int64_t side) {
    Blocks blocks = {0};
    if (subject->signature.uses_thread_y)
        add_planes(&blocks, subject, side);
    else if (subject->signature.uses_thread_x)
        add_lines(&blocks, subject, side);
    else
        add_block(&blocks, 1, 1);
    return blocks;
}

bool block_is_hinted(const Blocks *blocks, Dim block) {
    for (int i = 0; i < COUNT_OF(blocks->hinted); i++)
        if (dim_equal(block, blocks->hinted[i]))
            return true;
    return blocks->count == 1;
}

Launch probe_launch(const Tiling *tiling, const char *args, unsigned x, unsigned y) {
    Tiling numbered = *tiling;
    numbered.rule = GRID_NUMBERS;
    numbered.grid = (Dim){x, y, 1};
    return tiling_launch(&numbered, args, &(Problem){.m = 1, .n = 1, .k = 1, .batch = 1});
}

typedef struct {
    int64_t rows, columns;
} Extent;

// The first block, and where the next lies along each axis of the grid.
typedef struct {
    const Signature *signature;
    const Problem *shape;
    Footprint one;
    Extent size, along_x, along_y;
} Neighbours;

static Extent distance(const Footprint *one, const Footprint *two, int64_t pitch) {
    const int64_t elements = two->count ? MAX(two->last - one->last, one->first - two->first) : 0;
    return (Extent){MAX(elements, 0) / pitch, MAX(elements, 0) % pitch};
}

static bool moves(Extent extent) {
    return extent.rows || extent.columns;
}

static bool is_contiguous(const Footprint *print) {
    return print->count == print->last - print->first + 1;
}

static Tiling deduce_tiling(const Neighbours *seen, Tiling tiling) {
    const Signature *signature = seen->signature;
    const Extent x = seen->along_x, y = seen->along_y;
    const int64_t pitch = seen->shape->n, count = seen->one.count;
    const int64_t rows = MAX(seen->size.rows, MAX(x.rows, y.rows)),
                  columns = MAX(seen->size.columns, MAX(x.columns, y.columns));
    tiling.rule = !signature->uses_block_y ? GRID_FLAT
                  : x.rows || y.columns    ? GRID_ROWS
                                           : GRID_COLS;
    // One that strides over the grid writes a whole side from any grid, and gets a thread for each
    // element of that side.
    const bool strides_x = signature->uses_grid_dim && signature->uses_block_x && !moves(x),
               strides_y = signature->uses_grid_dim && signature->uses_block_y && !moves(y);
    const Tiling plain = plain_tiling(signature, tiling.block, (Tile){0}, tiling.rule);
    const bool strides = strides_x || strides_y;
    tiling.tile.m = strides && !x.rows && !y.rows ? plain.tile.m
                    : rows < seen->shape->m       ? (int)rows
                                                  : 0;
    tiling.tile.n = strides && !x.columns && !y.columns ? plain.tile.n
                    : columns < pitch                   ? (int)columns
                                                        : 0;
    tiling.runs_on = strides && plain.runs_on;
    if (!moves(y) && is_contiguous(&seen->one) && count % pitch &&
        x.rows * pitch + x.columns == count) {
        tiling.rule = GRID_FLAT;
        tiling.tile = (Tile){1, (int)count, 0};
        tiling.runs_on = true;
    }
    return tiling;
}

// Whether the kernel takes a side, or all of C, from threadIdx alone.
static bool deduce_spread(const Neighbours *seen, const Subject *subject, Tiling *tiling) {
    const Signature *signature = seen->signature;
    const Extent size = seen->size, x = seen->along_x;
    const int64_t threads = threads_of(tiling->block);
    const bool alone = !signature->uses_block_x;
    Tiling spread = {tiling->block, .rule = GRID_FLAT, .shared_bytes = tiling->shared_bytes};
    if (seen->one.first || signature->uses_block_y ||
        (signature->uses_thread_y && (!alone || subject->static_shared)))
        return false;
    if (signature->uses_thread_y)
        spread.spread = seen->one.count == threads ? SPREAD_COLUMNS_ROWS : SPREAD_NONE;
    else if (alone && is_contiguous(&seen->one) && seen->one.count == threads)
        spread.spread = SPREAD_ELEMENTS;
    else if (size.columns == threads && (alone || (size.rows == 1 && x.rows == 1 && !x.columns)))
        spread.spread = SPREAD_COLUMNS;
    else if (size.rows == threads && (alone || (size.columns == 1 && x.columns == 1 && !x.rows)))
        spread.spread = SPREAD_ROWS;
    spread.tile = (Tile){(int)x.rows, (int)x.columns, 0};
    *tiling = spread.spread ? spread : *tiling;
    return spread.spread;
}

// The blocks with as many more threads, or fewer, as would just fill the step from one to the next.
static void suggest_blocks(const Neighbours *seen, Dim block, Blocks *blocks, int next) {
    const Extent x = seen->along_x, y = seen->along_y;
    const int64_t rows = x.rows || y.rows ? MAX(x.rows, y.rows) : seen->size.rows;
    const int64_t columns = x.columns || y.columns ? MAX(x.columns, y.columns) : seen->size.columns;
    const int64_t written_rows = seen->one.rows, written_columns = seen->one.count / written_rows;
    const int64_t threads = threads_of(block) * rows * columns / seen->one.count;
    // A single thread along an axis would hide an index that lacks its blockDim.
    if (threads < 4)
        return;
    if (!seen->signature->uses_thread_y) {
        insert_block(blocks, next, threads, 1);
        return;
    }
    const int64_t across = columns * (x.rows ? block.y : block.x) / written_columns,
                  down = rows * (x.rows ? block.x : block.y) / written_rows;
    if (MIN(across, down) < 2)
        return;
    insert_block(blocks, next, x.rows ? across : down, x.rows ? down : across);
    insert_block(blocks, next, x.rows ? down : across, x.rows ? across : down);
}

// Keeps the first failure.
static Footprint probe(Prober *prober, Launch launch, Measured *measured) {
    if (measured->failure.ending != ATTEMPT_UNTRIED)
        return (Footprint){0};
    const Footprint print = footprint_of(prober, &launch, PROBE_STAINED);
    if (print.attempt.ending != ATTEMPT_RIGHT)
        measured->failure = print.attempt;
    return print;
}

static bool covers(Prober *prober, const char *args, const Problem *shape, bool rows_unknown,
                   Measured *measured) {
    const Footprint all = probe(prober, tiling_launch(&measured->tiling, args, shape), measured);
    measured->rows = all.last / shape->n + 1;
    const int64_t due = (rows_unknown ? measured->rows : shape->m) * shape->n;
    return (double)all.count >= COVERED_SHARE * (double)due;
}

Measured measure_tiling(Prober *prober, const char *args, Tiling start, const Problem *shape,
                        bool rows_unknown, Blocks *blocks, int next) {
    const Signature *signature = &prober->subject->signature;
    const int64_t pitch = shape->n;
    Measured measured = {.tiling = start};
    const Footprint one = measured.one = probe(prober, probe_launch(&start, args, 1, 1), &measured);
    if (!one.count)
        return measured;
    const Footprint across =
        signature->uses_block_x ? probe(prober, probe_launch(&start, args, 2, 1), &measured) : one;
    const Footprint down =
        signature->uses_block_y ? probe(prober, probe_launch(&start, args, 1, 2), &measured) : one;
    const Extent size = {one.last / pitch - one.first / pitch + 1,
                         one.count >= pitch && is_contiguous(&one)
                             ? pitch
                             : llabs(one.last % pitch - one.first % pitch) + 1};
    const Neighbours seen = {
        signature, shape, one, size, distance(&one, &across, pitch), distance(&one, &down, pitch)};
    measured.tiling = deduce_tiling(&seen, start);
    measured.fits = covers(prober, args, shape, rows_unknown, &measured) ||
                    deduce_spread(&seen, prober->subject, &measured.tiling);
    if (!measured.fits)
        suggest_blocks(&seen, start.block, blocks, next);
    return measured;
}
