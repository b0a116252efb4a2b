#include "tool/user/launches.h"

#include "tool/user/orders.h"

#include <limits.h>

#define USUAL_SIDE 16
#define THREAD_LIMIT 1024
#define GRID_YZ_LIMIT 65535
// As much as any GPU gives unasked, less what the kernel has already.
#define AMPLE_SHARED_BYTES ((size_t)48 << 10)

typedef struct {
    const Problem *problem;
    const Signature *signature;
    UserLaunch stated;
    Tile tile; // stated
    int sides[3];
    Order orders[ORDER_LIMIT];
    int order_count;
    Launches *launches;
} Search;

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

static Dim grid_for(const Search *search, GridRule rule, Tile tile) {
    const Problem *problem = search->problem;
    const int64_t down = CEIL_DIV(problem->m, tile.m), across = CEIL_DIV(problem->n, tile.n);
    const unsigned batch = clamped(problem->batch);
    if (rule == GRID_NUMBERS)
        return search->stated.grid;
    if (rule == GRID_COLS)
        return (Dim){clamped(across), clamped(down), batch};
    if (rule == GRID_ROWS)
        return (Dim){clamped(down), clamped(across), batch};
    // A block that is only a run of threads carries on from one row into the next.
    const bool runs_on = tile.m == 1 && !search->tile.m;
    return (Dim){clamped(runs_on ? CEIL_DIV(problem->m * problem->n, tile.n) : down * across), 1,
                 batch};
}

static bool is_listed(const Launches *launches, const Launch *launch) {
    for (const Launch *other = launches->list; other < launches->list + launches->count; other++)
        if (!strcmp(other->how.args, launch->how.args) &&
            dim_equal(other->how.block, launch->how.block) &&
            dim_equal(other->how.grid, launch->how.grid) &&
            other->how.shared_bytes == launch->how.shared_bytes)
            return true;
    return false;
}

// An empty `tile` is the block's.
static void add_launch(Search *search, int order, Dim block, Tile tile, GridRule rule) {
    Launch launch = {search->stated, tile.m ? tile : tile_of_block(block, rule)};
    launch.tile = with_depth(launch.tile, search->tile.k);
    TEXT_SET(launch.how.args, "%s", search->orders[order].text);
    launch.how.block = block;
    launch.how.grid_rule = rule;
    launch.how.grid = grid_for(search, rule, launch.tile);
    if (search->launches->count < LAUNCH_LIMIT && !is_listed(search->launches, &launch))
        search->launches->list[search->launches->count++] = launch;
}

// A kernel is never spread along a y that it does not read: it could still come out right, having
// done all its work many times over. An empty `block` has a thread for each element of the tile.
static void add_shape(Search *search, Dim block, Tile tile) {
    GridRule first = GRID_COLS, last = GRID_ROWS;
    if (search->stated.grid_rule != GRID_INFERRED)
        first = last = search->stated.grid_rule;
    else if (!search->signature->uses_block_y)
        first = last = GRID_FLAT;
    for (int order = 0; order < search->order_count; order++)
        for (GridRule rule = first; rule <= last; rule++) {
            const Dim threads = !search->signature->uses_thread_y ? (Dim){tile.m * tile.n, 1, 1}
                                : rule == GRID_ROWS               ? (Dim){tile.m, tile.n, 1}
                                                                  : (Dim){tile.n, tile.m, 1};
            add_launch(search, order, block.x ? block : threads, tile, rule);
        }
}

static void add_launches(Search *search) {
    const Signature *signature = search->signature;
    const Dim block = search->stated.block, run = {USUAL_SIDE * USUAL_SIDE, 1, 1};
    const int root = (int)lround(sqrt(block.x));
    if (block.x || search->tile.m) {
        add_shape(search, block, search->tile);
        if (!search->tile.m && block.y == 1 && root * root == (int)block.x)
            add_shape(search, block, (Tile){root, root, 0});
        return;
    }
    if (!signature->uses_thread_y && !signature->uses_block_y)
        add_shape(search, run, (Tile){0});
    for (int i = 0; i < COUNT_OF(search->sides); i++)
        add_shape(search, (Dim){0}, (Tile){search->sides[i], search->sides[i], 0});
    if (!signature->uses_thread_y)
        add_shape(search, run, (Tile){0});
}

static bool find_orders(Search *search, Reason *why) {
    if (!*search->stated.args) {
        search->order_count = usual_orders(search->signature, search->problem, search->orders, why);
        return search->order_count > 0;
    }
    Arguments arguments;
    search->order_count = 1;
    TEXT_SET(search->orders[0].text, "%s", search->stated.args);
    return args_parse(search->stated.args, &arguments, why) &&
           args_fit(&arguments, search->signature, search->problem, why);
}

// Each changes one thing that the user stated.
static void add_advice(const Search *asked, size_t static_shared) {
    Search search = *asked;
    Reason why;
    if (asked->signature->has_dynamic_shared &&
        static_shared + asked->stated.shared_bytes < AMPLE_SHARED_BYTES) {
        search.stated.shared_bytes = AMPLE_SHARED_BYTES - static_shared;
        add_launches(&search);
    }
    search = *asked;
    search.stated.grid_rule = GRID_INFERRED;
    add_launches(&search);

    search = *asked;
    *search.stated.args = '\0';
    if (find_orders(&search, &why))
        add_launches(&search);

    search = *asked;
    search.stated.grid_rule = GRID_INFERRED;
    search.stated.block = (Dim){0};
    search.tile = (Tile){0};
    add_launches(&search);
}

bool infer_launches(const Case *request, const Signature *signature, size_t static_shared,
                    Launches *launches, Reason *why) {
    Search search = {.problem = &request->problem,
                     .signature = signature,
                     .stated = request->launch,
                     .tile = request->tile,
                     .sides = {USUAL_SIDE, 32, 8},
                     .launches = launches};
    // Two square tiles in shared memory, perhaps padded, give their side away.
    const double side = sqrt(static_shared / (2.0 * type_bytes(request->problem.type)));
    for (int i = 1; i < COUNT_OF(search.sides); i++)
        if (side >= search.sides[i] && side < search.sides[i] * 1.25) {
            search.sides[0] = search.sides[i];
            search.sides[i] = USUAL_SIDE;
        }

    const int64_t threads = (int64_t)search.tile.m * search.tile.n;
    if (!search.stated.block.x && threads > THREAD_LIMIT)
        return refuse(why,
                      "%dx%d is %lld threads; the limit is %d. If a thread computes several "
                      "elements, give the threads with --block",
                      search.tile.m, search.tile.n, (long long)threads, THREAD_LIMIT);
    if (signature->too_large)
        return refuse(why,
                      "%s takes over %d values, or a struct of over %d bytes; launch it from "
                      "gemmbench_launch",
                      signature->name, FIELD_LIMIT, PARAMETER_BYTE_LIMIT);
    Reason cause;
    if (!find_orders(&search, &cause)) {
        refuse(why, "%s. The kernel is ", cause.text);
        signature_describe(signature, why->text, sizeof why->text);
        return false;
    }
    launches->count = 0;
    add_launches(&search);
    launches->faithful = launches->count;
    add_advice(&search, static_shared);
    return true;
}

void launch_options(const Launch *from, const Launch *to, char *text, size_t size) {
    static const char *const rules[] = {
        [GRID_COLS] = "cols", [GRID_ROWS] = "rows", [GRID_FLAT] = "flat"};
    char options[512] = "";
    const Tile own = tile_of_block(to->how.block, to->how.grid_rule);
    const bool other_block = !from || !dim_equal(from->how.block, to->how.block);
    const bool other_grid = !from || !dim_equal(from->how.grid, to->how.grid);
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
