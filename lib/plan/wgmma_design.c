#include "lib/plan/wgmma_design.h"

#include "lib/plan/grid.h"

#include <assert.h>

#define HELD_REGISTER_LIMIT 56
#define FRAGMENT_REGISTERS 16
// Only so many tiles, those with the least lower bounds, are weighed in full.
#define TILES_TRIED 20
// A band of tiles is about this many rows high, or twice that if it is then within BAND_BYTES: its
// part of A stays in the cache from wave to wave.
#define BAND_ROWS 1024
#define BAND_BYTES (16 << 20)

static int promotion_steps(const Request *request, const Product *product) {
    const Scheme scheme = product->packed.scheme;
    if (scheme.kind != SCHEME_HALVES)
        return scheme.factor == TYPE_E4M3;
    // Truncation costs in proportion to the short sums' length, and plain f32 as the root of K.
    const int64_t k = product->problem.k;
    return MAX(0, request_setting(request, "PROMOTION_STEPS", k < 2048 ? 1 : 2));
}

// The registers that a consumer's thread can give to sums before ptxas spills: to them alone, with
// promotion, and with held chunks.
typedef struct {
    int alone, with_promotion, with_held;
} Registers;

static Registers registers_for(const Product *product, const Design *design) {
    const bool ends_heavily =
        has_old_c_in_registers(product) || (reads_c(product) && product->problem.epilogue);
    return design->ping_pong        ? (Registers){ends_heavily ? 128 : 192, 0, 0}
           : design->consumers == 3 ? (Registers){96, 96, 112}
           : design->own_slabs == 2 ? (Registers){160, 192, 184}
                                    : (Registers){128, 208, 184};
}

static bool fit_registers(const Product *product, Design *design, Reason *why) {
    const int slabs = design->tile_m / SLAB_ROWS;
    if (slabs < 1 || design->tile_m % SLAB_ROWS || slabs > 4)
        return refuse(why, "wgmma's tile has 64, 128, 192 or 256 rows, not %d", design->tile_m);
    if (design->tile_n % WIDTH_STEP || design->tile_n > TILE_N_LIMIT)
        return refuse(why, "wgmma's tile has a multiple of %d columns up to %d, not %d", WIDTH_STEP,
                      TILE_N_LIMIT, design->tile_n);
    const int line = line_length(&product->packed.a);
    if (has_a_in_registers(product) && design->tile_m % line)
        return refuse(why, "an operand across K is read %d rows at a time, not %d", line,
                      design->tile_m);
    if (product->packed.a.uncut && !design->promotion_steps)
        return refuse(why, "an uncut operand needs PROMOTION_STEPS of 1 or more");
    if (design->ping_pong &&
        (slabs > 2 || design->promotion_steps || product->packed.scheme.kind == SCHEME_BYTES))
        return refuse(why,
                      "ping-pong takes tiles of 64 or 128 rows, and one pass with no promotion");
    if (design->ping_pong && product->problem.groups)
        return refuse(why, "ping-pong takes no groups");
    design->consumers = consumers_of_block(design->tile_m, design->ping_pong);
    const int own_slabs = design->own_slabs = slabs_of_consumer(design->tile_m, design->ping_pong);
    const Registers room = registers_for(product, design);
    int limit = design->promotion_steps ? room.with_promotion : room.alone;
    if (product->packed.a.uncut && own_slabs > 1)
        design->promotion_steps = 1;
    const int short_slabs = design->promotion_steps > 1 ? own_slabs : design->promotion_steps;
    const int registers = (own_slabs + short_slabs) * design->tile_n / 2;
    const int fragments = !has_a_in_registers(product)
                              ? 0
                              : FRAGMENT_REGISTERS * (design->promotion_steps ? 2 : own_slabs);
    design->spare_registers = MAX(0, room.with_held - registers - fragments);
    if ((design->promotion_steps || design->ping_pong) && design->consumers <= 2)
        limit -= fragments;
    // With a loop for each width, ptxas finds far less room beside A, and would serialise wgmma.
    if (product->problem.groups && fragments && !design->promotion_steps)
        limit = 128 - 2 * fragments, design->spare_registers = 0;
    return registers <= limit ||
           refuse(why, "%dx%d keeps %d sums in each thread; its registers hold %d", design->tile_m,
                  design->tile_n, registers, limit);
}

// As many stages as fit beside the least buffers for C, and then as many buffers as still fit.
static bool fit_shared_memory(const Request *request, const Product *product, Design *design,
                              Reason *why) {
    const int factors = stage_bytes(design->tile_m, design->tile_n, product->packed.b.k_major);
    const Tile tile = orient_tile(product, (Tile){design->tile_m, design->tile_n, 0});
    const int scales = stage_scale_bytes(product->problem.scaling, tile.m, tile.n),
              stage = factors + scales;
    const int fixed = BARRIER_BYTES + mailbox_bytes(product->problem.groups);
    const int room = (int)request->device->shared_bytes_per_block - fixed;
    // Wide buffers would cost a stage to three consumers, and the fourth to those with scales.
    const bool is_tight =
        design->consumers > 2 ||
        (scales && 4 * stage + 2 * chunk_buffer_bytes(design->consumers, ROW_BYTES) > room);
    const int widest_chunk = is_tight ? ROW_BYTES / 2 : ROW_BYTES;
    const int row_bytes = design->tile_n * type_bytes(product->problem.out);
    design->chunk_width = alignment_of(row_bytes, widest_chunk);
    const int chunks = design->chunks = row_bytes / design->chunk_width * design->own_slabs;
    const int buffer_bytes = chunk_buffer_bytes(design->consumers, design->chunk_width);
    assert(buffer_bytes > 0);
    const int least_buffers = MAX(2, MIN(chunks, 2 * widest_chunk / design->chunk_width));
    design->stages = request_setting(
        request, "STAGES", MIN(STAGE_LIMIT, (room - least_buffers * buffer_bytes) / stage));
    if (design->stages < 2 || design->stages > STAGE_LIMIT)
        return refuse(why, "wgmma needs 2 to %d stages, not %d", STAGE_LIMIT, design->stages);
    if (reads_c(product) && !has_old_c_in_registers(product))
        design->old_c_stages =
            old_c_stages(design->tile_m, design->chunk_width, chunks / design->own_slabs, factors);
    if (design->ping_pong && design->old_c_stages >= design->stages)
        return refuse(why, "in ping-pong, this tile and its old C need over %d stages",
                      design->old_c_stages);
    design->chunk_buffers = MAX(2, MIN(chunks, (room - design->stages * stage) / buffer_bytes));
    design->shared_bytes = design->stages * stage + design->chunk_buffers * buffer_bytes + fixed;
    return true;
}

int resident_clusters(const Device *device, int size) {
    return size > 2 ? device->large_clusters[size / 8] : device->processors / size;
}

// Sets an order in which every tile is computed whole, by as many clusters as the GPU holds.
static bool cover_with_tiles(const Request *request, const Product *product, Design *design) {
    const Packed *packed = &product->packed;
    const int64_t down = (int64_t)tiles_down(product, design, design->cluster_m),
                  across = (int64_t)tiles_across(product, design, design->cluster_n);
    const int64_t k_steps = product_k_steps(product),
                  tiles = down * across * product->problem.batch;
    const int clusters = resident_clusters(request->device, design->cluster_m * design->cluster_n);
    // A block's part of B is whole groups of 8 rows, within which the swizzle repeats.
    if (!clusters || (packed->b.k_major && design->tile_n % (8 * design->cluster_m)) ||
        tiles > SIDE_LIMIT || k_steps > SIDE_LIMIT / 2)
        return false;
    // Blocks that share B would have to be in one group. Each group can add a tile to each column.
    if (product->problem.groups &&
        ((product->transposed ? design->cluster_n : design->cluster_m) > 1 ||
         tiles + product->problem.groups * (product->transposed ? down : across) > SIDE_LIMIT))
        return false;
    // With next to no K, it is C that takes the time, and memory takes whole rows of it best.
    const bool is_all_c = k_steps <= (product->problem.beta != 0 ? 4 : 2) ||
                          (is_bound_by_old_c(product) && packed->b.bytes <= BAND_BYTES / 2.0);
    const bool is_shallow =
        k_steps * ROW_BYTES * 2 * BAND_ROWS <= BAND_BYTES && tiles > 2L * clusters;
    const int band_rows =
                  request_setting(request, "BAND_ROWS", is_all_c ? 1 : BAND_ROWS << is_shallow),
              band = MAX(1, band_rows / (design->tile_m * design->cluster_m));
    design->order = (TileOrder){.tiles_down = (int)down,
                                .tiles_across = (int)across,
                                .band_height = (int)CEIL_DIV(down, CEIL_DIV(down, band)),
                                .k_steps = (int)k_steps,
                                .whole_tiles = (int)tiles};
    // Each group has bands of its own, which run along its rows.
    if (product->problem.groups)
        design->order.band_height =
            MAX(1, band_rows / (product->transposed ? design->tile_n : design->tile_m));
    design->clusters = clusters;
    return true;
}

// Stream-K: each tile of the last wave is shared by `ways` clusters; for 0, the last two waves are
// shared by all.
static bool share_last_tiles(int ways, Design *design) {
    TileOrder *order = &design->order;
    const int tiles = order->whole_tiles, clusters = design->clusters, last_wave = tiles % clusters;
    if (ways == 1) {
        design->clusters = MIN(clusters, tiles);
        return true;
    }
    const int shared = ways || tiles < clusters ? last_wave : last_wave + clusters;
    if (!last_wave || ways * shared > clusters || ways > order->k_steps ||
        (shared + 1L) * order->k_steps > SIDE_LIMIT / 2)
        return false;
    order->whole_tiles -= shared;
    order->stream_k_steps = shared * order->k_steps;
    order->share =
        ways ? CEIL_DIV(order->k_steps, ways) : CEIL_DIV(order->stream_k_steps, clusters);
    if (tiles == shared)
        design->clusters = MIN(clusters, CEIL_DIV(order->stream_k_steps, order->share));
    return true;
}

static bool is_one_wave(const Design *design) {
    const TileOrder *order = &design->order;
    return order->whole_tiles + CEIL_DIV(order->stream_k_steps, order->k_steps) <= design->clusters;
}

// As many as the spare registers take, if another tile follows for them to leave during.
static int held_chunks(const Request *request, const Product *product, const Design *design) {
    const int chunk_registers =
        design->chunk_width / (type_bytes(product->problem.out) == 1 ? 4 : 8);
    if (is_one_wave(design) || design->promotion_steps)
        return 0;
    // The old C and the epilogue take some.
    const int spare = design->spare_registers - (has_old_c_in_registers(product) ? 24 : 0) -
                      (product->problem.epilogue ? 16 : 0);
    const int most = MIN(design->chunks, MIN(spare, HELD_REGISTER_LIMIT) / chunk_registers);
    return MAX(0, MIN(most, request_setting(request, "HELD_CHUNKS", most)));
}

static void keep_if_quicker(const Request *request, const Product *product, Design design,
                            Design *best) {
    design.seconds = design_seconds(request->device, product, &design);
    if (design.seconds < best->seconds)
        *best = design;
}

// Gives a lower bound on the design's time.
static double try_order(const Request *request, const Product *product, Design design,
                        Design *best) {
    design.held_chunks = held_chunks(request, product, &design);
    const double least = design_least_seconds(request->device, product, &design);
    if (least >= best->seconds)
        return least;
    keep_if_quicker(request, product, design, best);
    // A lone wave has no next one to keep A for, so it may as well go row by row.
    if (design.order.band_height > 1 && is_one_wave(&design) &&
        request_allows(request, "BAND_ROWS", 1)) {
        design.order.band_height = 1;
        keep_if_quicker(request, product, design, best);
    }
    return least;
}

// The device shares the last tiles if it finds few enough, unless STREAM_K is 1.
static void try_groups(const Request *request, const Product *product, Design design,
                       Design *best) {
    TileOrder *order = &design.order;
    const int least = least_share(request->device, product, &design);
    if (2L * least <= order->k_steps &&
        (int64_t)order->k_steps * design.clusters < SIDE_LIMIT / 2 &&
        request_setting(request, "STREAM_K", 0) != 1)
        design.least_share = order->share = least;
    *order = order_of_groups(*order, order->whole_tiles, design.clusters);
    if (!order->stream_k_steps)
        order->share = 0;
    design.clusters = MIN(design.clusters, order->whole_tiles + CEIL_DIV(order->stream_k_steps,
                                                                         MAX(order->share, 1)));
    design.held_chunks = held_chunks(request, product, &design);
    keep_if_quicker(request, product, design, best);
}

static void try_tile(const Request *request, const Product *product, Design design, Design *best) {
    static const int clusters[][2] = {{1, 1}, {2, 1}, {1, 2}, {2, 2},
                                      {4, 1}, {1, 4}, {4, 2}, {2, 4}};
    static const int ways[] = {1, 0, 2, 3, 4, 6, 8, 12, 16, 32};
    for (int c = 0; c < COUNT_OF(clusters); c++) {
        design.cluster_m = clusters[c][0];
        design.cluster_n = clusters[c][1];
        if (!request_allows(request, "CLUSTER_M", design.cluster_m) ||
            !request_allows(request, "CLUSTER_N", design.cluster_n) ||
            !cover_with_tiles(request, product, &design))
            continue;
        if (product->problem.groups) {
            try_groups(request, product, design, best);
            continue;
        }
        double last = INFINITY;
        for (int w = 0; w < COUNT_OF(ways); w++) {
            Design ordered = design;
            if (!request_allows(request, "STREAM_K", ways[w]))
                continue;
            const double least = share_last_tiles(ways[w], &ordered)
                                     ? try_order(request, product, ordered, best)
                                     : INFINITY;
            // More ways would not fit either, or would cost still more to join.
            if (ways[w] > 1 && (isinf(least) || least > fmax(last, best->seconds)))
                break;
            last = ways[w] > 1 ? least : INFINITY;
        }
    }
}

typedef struct {
    Design at[5 * TILE_N_LIMIT / WIDTH_STEP];
    int count;
} Candidates;

// Adds the tile if it fits and might take under `limit`, with a lower bound as its `seconds`.
static void add_candidate(const Request *request, const Product *product, Design design,
                          double limit, Candidates *list, Reason *why) {
    design.promotion_steps = promotion_steps(request, product);
    if (!fit_registers(product, &design, why) || !fit_shared_memory(request, product, &design, why))
        return;
    if (product->problem.groups)
        design.cut = cut_groups(stored_c_rows(product), product->problem.groups,
                                product->transposed ? design.tile_n : design.tile_m,
                                product->transposed ? WIDTH_STEP : design.tile_m);
    design.seconds = tile_least_seconds(request->device, product, &design);
    if (design.seconds < limit)
        list->at[list->count++] = design;
}

// Ping-pong needs several tiles for each SM, tall enough to keep the tensor cores busy by
// themselves, whose rows are whole chunks. With a long K it has little to hide, and its
// smaller tiles cost more power. Reading a misaligned C takes more registers than it has.
static bool suits_ping_pong(const Request *request, const Product *product, int m, int n) {
    const int64_t k_steps = product_k_steps(product);
    return (k_steps > 2 || product->problem.beta != 0) && k_steps <= 32 && m == 2 * SLAB_ROWS &&
           n >= 2 * SLAB_ROWS && n % SLAB_ROWS == 0 && !has_old_c_in_registers(product) &&
           tile_count(&product->problem, (Tile){m, n, 0}) > 3 * request->device->processors;
}

static void list_candidates(const Request *request, const Product *product, double limit,
                            Candidates *list, Reason *why) {
    const Tile asked = orient_tile(product, request->tile);
    const int ping_pong = request_setting(request, "PING_PONG", -1);
    // A tile gains nothing by being larger than the whole lines that cover C.
    const int line = MAX(SLAB_ROWS, line_length(&product->packed.a));
    const int most_m = (int)MIN(4L * SLAB_ROWS, ROUND_UP(product->problem.m, line)),
              most_n = (int)MIN(TILE_N_LIMIT, ROUND_UP(product->problem.n, SLAB_ROWS));
    list->count = 0;
    for (int m = asked.m ? asked.m : SLAB_ROWS; m; m = asked.m || m == most_m ? 0 : m + SLAB_ROWS)
        for (int n = asked.n ? asked.n : most_n; n; n = asked.n ? 0 : n - WIDTH_STEP) {
            // Tiles that share a sector of C make the memory read it before each can write.
            if (!asked.n && !product->transposed && n < product->problem.n &&
                n * type_bytes(product->problem.out) % 32)
                continue;
            if (ping_pong < 0 ? suits_ping_pong(request, product, m, n) : ping_pong)
                add_candidate(request, product,
                              (Design){.tile_m = m, .tile_n = n, .ping_pong = true}, limit, list,
                              why);
            if (ping_pong <= 0)
                add_candidate(request, product, (Design){.tile_m = m, .tile_n = n}, limit, list,
                              why);
        }
}

bool design_choose(const Request *request, const Product *product, double limit, Design *best,
                   Reason *why) {
    Candidates list;
    list_candidates(request, product, limit, &list, NULL);
    if (!list.count && isinf(limit)) {
        list_candidates(request, product, limit, &list, why);
        return false;
    }
    best->seconds = limit;
    for (int tried = 0; tried < MIN(list.count, TILES_TRIED); tried++) {
        Design *next = list.at;
        for (Design *other = list.at; other < list.at + list.count; other++)
            next = other->seconds < next->seconds ? other : next;
        if (next->seconds >= best->seconds)
            break;
        try_tile(request, product, *next, best);
        next->seconds = INFINITY;
    }
    return best->seconds < limit ||
           refuse(why, "wgmma cannot divide this problem among its clusters as asked");
}
