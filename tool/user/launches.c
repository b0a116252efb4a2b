#include "tool/user/launches.h"

#include "tool/user/args.h"

#include <limits.h>

#define FUNCTION_TILE 32
#define GRID_YZ_LIMIT 65535

bool launch_joins_inputs(const Launch *launch) {
    Arguments arguments;
    Reason why;
    return args_parse(launch->how.args, &arguments, &why) && args_use(&arguments, WORD_AB);
}

bool dim_equal(Dim left, Dim right) {
    return left.x == right.x && left.y == right.y && left.z == right.z;
}

void dim_describe(Dim dim, char *text, size_t size) {
    text_append(text, size, dim.z > 1 ? "%ux%ux%u" : "%ux%u", dim.x, dim.y, dim.z);
}

bool launch_within_limits(const UserLaunch *how, int thread_limit, int registers,
                          size_t static_shared, const Device *device, Reason *why) {
    const double threads = (double)how->block.x * how->block.y * how->block.z;
    const size_t shared = static_shared + how->shared_bytes;
    char block[48] = "";
    dim_describe(how->block, block, sizeof block);
    if (threads > THREAD_LIMIT)
        return refuse(why, "a block of %s is %.0f threads; the limit is %d", block, threads,
                      THREAD_LIMIT);
    if (threads > thread_limit)
        return refuse(why,
                      "a block of %s is %.0f threads; the kernel's %d registers a thread, or its "
                      "__launch_bounds__, allow %d",
                      block, threads, registers, thread_limit);
    if (MAX(how->grid.y, how->grid.z) > GRID_YZ_LIMIT)
        return refuse(why, "the grid has %u blocks along %c; the limit is %d",
                      MAX(how->grid.y, how->grid.z), how->grid.y > how->grid.z ? 'y' : 'z',
                      GRID_YZ_LIMIT);
    if (shared > device->shared_bytes_per_block)
        return refuse(why, "a block needs %zu bytes of shared memory; the limit is %zu", shared,
                      device->shared_bytes_per_block);
    return true;
}

static Tile with_depth(Tile tile, int k) {
    return (Tile){tile.m, tile.n, k ? k : MIN(tile.m, tile.n)};
}

// A thread for each element.
static Tile tile_of_block(Dim block, GridRule rule) {
    const int x = (int)block.x, y = (int)block.y;
    return rule == GRID_ROWS ? (Tile){x, y, 0} : (Tile){y, x, 0};
}

bool launch_equal(const Launch *left, const Launch *right) {
    return !strcmp(left->how.args, right->how.args) &&
           dim_equal(left->how.block, right->how.block) &&
           dim_equal(left->how.grid, right->how.grid) &&
           left->how.shared_bytes == right->how.shared_bytes;
}

Tile function_tile(const Case *request) {
    return with_depth(request->tile.m ? request->tile : (Tile){FUNCTION_TILE, FUNCTION_TILE, 0},
                      request->tile.k);
}

Tile macro_tile(const Case *request) {
    Tile tile = request->tile;
    if (!tile.m)
        tile = request->launch.block.x
                   ? tile_of_block(request->launch.block, request->launch.grid_rule)
                   : (Tile){USUAL_SIDE, USUAL_SIDE, 0};
    return with_depth(tile, request->tile.k);
}

static unsigned clamped(int64_t count) {
    return (unsigned)MIN(count, UINT_MAX);
}

Tiling plain_tiling(const Signature *signature, Dim block, Tile tile, GridRule rule) {
    if (!block.x)
        block = !signature->uses_thread_y ? (Dim){tile.m * tile.n, 1, 1}
                : rule == GRID_ROWS       ? (Dim){tile.m, tile.n, 1}
                                          : (Dim){tile.n, tile.m, 1};
    return (Tiling){.block = block,
                    .tile = tile.m ? tile : tile_of_block(block, rule),
                    .runs_on = rule == GRID_FLAT && !tile.m && block.y == 1,
                    .rule = rule};
}

Tiling tiling_transposed(Tiling tiling) {
    static const Spread spreads[] = {SPREAD_NONE,     SPREAD_ROWS,         SPREAD_COLUMNS,
                                     SPREAD_ELEMENTS, SPREAD_ROWS_COLUMNS, SPREAD_COLUMNS_ROWS};
    tiling.spread = spreads[tiling.spread];
    if (!tiling.runs_on)
        tiling.tile = (Tile){tiling.tile.n, tiling.tile.m, tiling.tile.k};
    if (tiling.rule == GRID_COLS || tiling.rule == GRID_ROWS)
        tiling.rule = tiling.rule == GRID_COLS ? GRID_ROWS : GRID_COLS;
    return tiling;
}

static Dim block_for(const Tiling *tiling, const Problem *problem) {
    const unsigned m = clamped(problem->m), n = clamped(problem->n);
    const Dim blocks[] = {tiling->block, {n, 1, 1},
                          {m, 1, 1},     {clamped(problem->m * problem->n), 1, 1},
                          {n, m, 1},     {m, n, 1}};
    return blocks[tiling->spread];
}

static Dim grid_for(const Tiling *tiling, Tile tile, const Problem *problem) {
    const int64_t down = CEIL_DIV(problem->m, tile.m), across = CEIL_DIV(problem->n, tile.n);
    const int64_t slices =
        tiling->depth ? CEIL_DIV(problem->k, tiling->depth) : MAX(tiling->slices, 1);
    const unsigned z = clamped(problem->batch * slices);
    if (tiling->rule == GRID_NUMBERS)
        return tiling->grid;
    if (tiling->rule == GRID_COLS)
        return (Dim){clamped(across), clamped(down), z};
    if (tiling->rule == GRID_ROWS)
        return (Dim){clamped(down), clamped(across), z};
    return (Dim){
        clamped(tiling->runs_on ? CEIL_DIV(problem->m * problem->n, tile.n) : down * across), 1, z};
}

Launch tiling_launch(const Tiling *tiling, const char *args, const Problem *problem) {
    Launch launch = {0};
    TEXT_SET(launch.how.args, "%s", args);
    if (!tiling->block.x) {
        launch.tile = strcasestr(args, "tile_") ? tiling->tile : launch.tile;
        return launch;
    }
    const Tile tile = {tiling->tile.m ? tiling->tile.m : (int)problem->m,
                       tiling->tile.n ? tiling->tile.n : (int)problem->n, 0};
    launch.tile = with_depth(tile, tiling->tile.k);
    launch.how.block = block_for(tiling, problem);
    launch.how.grid = grid_for(tiling, tile, problem);
    // No rule names slices of K.
    launch.how.grid_rule = tiling->depth || tiling->slices ? GRID_NUMBERS : tiling->rule;
    launch.how.shared_bytes = tiling->shared_bytes;
    return launch;
}

void launch_options(const Launch *from, const Launch *to, char *text, size_t size) {
    static const char *const rules[] = {
        [GRID_COLS] = "cols", [GRID_ROWS] = "rows", [GRID_FLAT] = "flat"};
    char options[512] = "";
    const Tile own = tile_of_block(to->how.block, to->how.grid_rule);
    const bool other_block =
        to->how.block.x && (!from || !dim_equal(from->how.block, to->how.block));
    const bool other_grid = to->how.block.x && (!from || !dim_equal(from->how.grid, to->how.grid));
    if (!from || strcmp(from->how.args, to->how.args) != 0)
        TEXT_APPEND(options, " --args \"%s\"", to->how.args);
    if (other_block) {
        TEXT_APPEND(options, " --block ");
        dim_describe(to->how.block, options, sizeof options);
    }
    if ((other_block || other_grid) && (own.m != to->tile.m || own.n != to->tile.n))
        TEXT_APPEND(options, " --tile %dx%d", to->tile.m, to->tile.n);
    if (other_grid && to->how.grid_rule == GRID_NUMBERS) {
        TEXT_APPEND(options, " --grid ");
        dim_describe(to->how.grid, options, sizeof options);
    } else if (other_grid) {
        TEXT_APPEND(options, " --grid %s", rules[to->how.grid_rule]);
    }
    if (to->how.shared_bytes != (from ? from->how.shared_bytes : 0))
        TEXT_APPEND(options, " --smem %u", to->how.shared_bytes);
    text_append(text, size, "%s", options + (*options == ' '));
}
