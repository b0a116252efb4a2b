#include "lib/plan/wgmma_design.h"

#define HELD_REGISTER_LIMIT 56
#define FRAGMENT_REGISTERS 16
#define STAGE_LIMIT 16
#define BARRIER_BYTES (2 * 8 * STAGE_LIMIT)
// A band of tiles is about this many rows high, or twice that if it is then within BAND_BYTES: its
// part of A stays in the cache from wave to wave.
#define BAND_ROWS 1024
#define BAND_BYTES (16 << 20)

static int short_sum_blocks(const Request *request, const Product *product) {
    const Scheme scheme = product->packed.scheme;
    if (scheme.kind != SCHEME_HALVES)
        return scheme.factor == TYPE_E4M3;
    // Truncation costs in proportion to the short sums' length, and plain f32 as the root of K.
    const int64_t k = product->problem.k;
    return MAX(0, request_setting(request, "SHORT_SUM_BLOCKS", k < 2048 ? 1 : 2));
}

// By the tile's slabs: its consumers, and the registers that a thread of theirs can give to sums
// before ptxas spills: to them alone, with short sums, and with held chunks.
static const struct {
    int consumers, alone, with_short, with_held;
} heights[] = {[1] = {1, 128, 208, 184},
               [2] = {2, 128, 208, 184},
               [3] = {3, 96, 96, 112},
               [4] = {2, 160, 192, 184}};

static bool fit_registers(const Product *product, Design *design, Reason *why) {
    const int slabs = design->tile_m / SLAB_ROWS;
    if (slabs < 1 || design->tile_m % SLAB_ROWS || slabs >= COUNT_OF(heights))
        return refuse(why, "wgmma's tile has 64, 128, 192 or 256 rows, not %d", design->tile_m);
    if (design->tile_n % TILE_N_STEP || design->tile_n > TILE_N_LIMIT)
        return refuse(why, "wgmma's tile has a multiple of %d columns up to %d, not %d",
                      TILE_N_STEP, TILE_N_LIMIT, design->tile_n);
    const int line = line_length(&product->packed.a);
    if (has_a_in_registers(product) && design->tile_m % line)
        return refuse(why, "an operand across K is read %d rows at a time, not %d", line,
                      design->tile_m);
    if (product->packed.a.uncut && !design->short_sum_blocks)
        return refuse(why, "an uncut operand needs SHORT_SUM_BLOCKS of 1 or more");
    design->consumer_warps = 4 * heights[slabs].consumers;
    const int own_slabs = design->own_slabs = slabs / heights[slabs].consumers;
    int limit = design->short_sum_blocks ? heights[slabs].with_short : heights[slabs].alone;
    if (product->packed.a.uncut && own_slabs > 1)
        design->short_sum_blocks = 1;
    const int short_slabs = design->short_sum_blocks > 1 ? own_slabs : design->short_sum_blocks;
    const int registers = (own_slabs + short_slabs) * design->tile_n / 2;
    const int fragments = !has_a_in_registers(product)
                              ? 0
                              : FRAGMENT_REGISTERS * (design->short_sum_blocks ? 2 : own_slabs);
    design->spare_registers = MAX(0, heights[slabs].with_held - registers - fragments);
    if (design->short_sum_blocks && design->consumer_warps <= 8)
        limit -= fragments;
    return registers <= limit ||
           refuse(why, "%dx%d keeps %d sums in each thread; its registers hold %d", design->tile_m,
                  design->tile_n, registers, limit);
}

// As many stages as fit beside the least buffers for C, and then as many buffers as still fit.
static bool fit_shared_memory(const Request *request, const Product *product, Design *design,
                              Reason *why) {
    const int b_rows =
        product->packed.b.k_major ? design->tile_n : ROUND_UP(design->tile_n, SLAB_ROWS);
    design->stage_bytes = (design->tile_m + b_rows) * ROW_BYTES;
    // The buffers of three consumers would otherwise cost a stage.
    const int widest_chunk = design->consumer_warps > 8 ? ROW_BYTES / 2 : ROW_BYTES;
    const int row_bytes = design->tile_n * type_bytes(product->problem.out);
    design->chunk_width = alignment_of(row_bytes, widest_chunk);
    const int chunks = design->chunks = row_bytes / design->chunk_width * design->own_slabs;
    const int buffer_bytes = design->consumer_warps * WARP_ROWS * design->chunk_width;
    const int room = (int)request->device->shared_bytes_per_block - BARRIER_BYTES;
    const int least_buffers = MAX(2, MIN(chunks, 2 * widest_chunk / design->chunk_width));
    design->stages = request_setting(
        request, "STAGES",
        MIN(STAGE_LIMIT, (room - least_buffers * buffer_bytes) / design->stage_bytes));
    if (design->stages < 2 || design->stages > STAGE_LIMIT)
        return refuse(why, "wgmma needs 2 to %d stages, not %d", STAGE_LIMIT, design->stages);
    design->chunk_buffers =
        MAX(2, MIN(chunks, (room - design->stages * design->stage_bytes) / buffer_bytes));
    design->shared_bytes =
        design->stages * design->stage_bytes + design->chunk_buffers * buffer_bytes + BARRIER_BYTES;
    return true;
}

static int resident_clusters(const Device *device, int size) {
    return size > 2 ? device->large_clusters[size / 8] : device->processors / size;
}

// The last tiles are each shared by `sharers` clusters; for 0, the last two waves are shared by
// all.
static bool order_tiles(const Request *request, const Product *product, int sharers,
                        Design *design) {
    const Packed *packed = &product->packed;
    const int64_t down = CEIL_DIV(product->problem.m, (int64_t)design->tile_m * design->cluster_m);
    const int64_t across =
        CEIL_DIV(product->problem.n, (int64_t)design->tile_n * design->cluster_n);
    int64_t blocks = CEIL_DIV(packed->b.depth * type_bytes(packed->scheme.factor), ROW_BYTES);
    if (packed->scheme.kind == SCHEME_BYTES)
        blocks = blocks / packed->scheme.planes * packed->scheme.products;
    const int64_t tiles = down * across * product->problem.batch;
    const int64_t clusters =
        resident_clusters(request->device, design->cluster_m * design->cluster_n);
    // A block's part of B is whole groups of 8 rows, within which the swizzle repeats.
    if (!clusters || (packed->b.k_major && design->tile_n % (8 * design->cluster_m)))
        return false;
    const int64_t last_wave = tiles % clusters;
    const int64_t shared = sharers == 1                  ? 0
                           : sharers || tiles < clusters ? last_wave
                                                         : last_wave + clusters;
    if (tiles > SIDE_LIMIT || (shared + 1) * blocks > SIDE_LIMIT / 2)
        return false;
    if (sharers != 1 && (!last_wave || sharers * shared > clusters || sharers > blocks))
        return false;
    const int64_t share = !shared   ? 0
                          : sharers ? CEIL_DIV(blocks, sharers)
                                    : CEIL_DIV(shared * blocks, clusters);
    const bool is_shallow =
        blocks * ROW_BYTES * 2 * BAND_ROWS <= BAND_BYTES && tiles > 2 * clusters;
    const int band_rows = request_setting(request, "BAND_ROWS", BAND_ROWS << is_shallow),
              band = MAX(1, band_rows / (design->tile_m * design->cluster_m));
    design->order = (TileOrder){.tiles_down = (int)down,
                                .tiles_across = (int)across,
                                .band_height = (int)CEIL_DIV(down, CEIL_DIV(down, band)),
                                .blocks = (int)blocks,
                                .whole_tiles = (int)(tiles - shared),
                                .shared_blocks = (int)(shared * blocks),
                                .share = (int)share};
    const int64_t pieces = share && tiles == shared ? CEIL_DIV(shared * blocks, share) : tiles;
    design->clusters = (int)MIN(clusters, pieces);
    return true;
}

static bool is_one_wave(const Design *design) {
    const TileOrder *order = &design->order;
    return order->whole_tiles + CEIL_DIV(order->shared_blocks, order->blocks) <= design->clusters;
}

// As many as the spare registers take, if another tile follows for them to leave during.
static int held_chunks(const Request *request, const Product *product, const Design *design) {
    const int chunk_registers =
        design->chunk_width / (type_bytes(product->problem.out) == 1 ? 4 : 8);
    if (is_one_wave(design) || design->short_sum_blocks)
        return 0;
    // Reading the old C takes some.
    const int spare = design->spare_registers - (product->problem.beta != 0 ? 24 : 0);
    const int most = MIN(design->chunks, MIN(spare, HELD_REGISTER_LIMIT) / chunk_registers);
    return MAX(0, MIN(most, request_setting(request, "HELD_CHUNKS", most)));
}

static void keep_if_quicker(const Request *request, const Product *product, Design design,
                            Design *best) {
    design.seconds = design_seconds(request->device, product, &design);
    if (design.seconds < best->seconds)
        *best = design;
}

static void try_tile(const Request *request, const Product *product, Design design, Design *best) {
    static const int clusters[][2] = {{1, 1}, {2, 1}, {1, 2}, {2, 2},
                                      {4, 1}, {1, 4}, {4, 2}, {2, 4}};
    static const int sharings[] = {1, 0, 2, 3, 4, 6, 8, 12, 16, 32};
    for (int c = 0; c < COUNT_OF(clusters); c++)
        for (int s = 0; s < COUNT_OF(sharings); s++) {
            design.cluster_m = clusters[c][0];
            design.cluster_n = clusters[c][1];
            if (!request_allows(request, "CLUSTER_M", design.cluster_m) ||
                !request_allows(request, "CLUSTER_N", design.cluster_n) ||
                !request_allows(request, "SHARERS", sharings[s]) ||
                !order_tiles(request, product, sharings[s], &design))
                continue;
            design.held_chunks = held_chunks(request, product, &design);
            keep_if_quicker(request, product, design, best);
            // A lone wave has no next one to keep A for, so it may as well go row by row.
            design.order.band_height = 1;
            if (is_one_wave(&design) && request_allows(request, "BAND_ROWS", 1))
                keep_if_quicker(request, product, design, best);
        }
}

bool design_choose(const Request *request, const Product *product, Design *best, Reason *why) {
    const Tile asked = orient_tile(product, request->tile);
    best->seconds = INFINITY;
    for (int m = asked.m ? asked.m : SLAB_ROWS; m;
         m = asked.m || m == 4 * SLAB_ROWS ? 0 : m + SLAB_ROWS)
        for (int n = asked.n ? asked.n : TILE_N_LIMIT; n; n = asked.n ? 0 : n - TILE_N_STEP) {
            Design design = {
                .tile_m = m, .tile_n = n, .short_sum_blocks = short_sum_blocks(request, product)};
            if (fit_registers(product, &design, why) &&
                fit_shared_memory(request, product, &design, why)) {
                refuse(why, "wgmma cannot divide this problem among its clusters as asked");
                try_tile(request, product, design, best);
            }
        }
    return isfinite(best->seconds);
}
