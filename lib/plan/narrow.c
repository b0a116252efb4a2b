// The search that `skinny` and `tiny` share, and the step that runs its result.
#include "lib/plan/narrow.h"
#include "lib/plan/estimate.h"

// `ways` workers side by side, each with `part` rows or columns.
typedef struct {
    int ways, part;
} Cover;

#define COVER_LIMIT 96
// The halves of an f32 lose a bit or two of each product, which only a long sum's rounding hides.
#define HALVES_LEAST_K 64

// How workers of one kind can cover one side.
typedef struct {
    int grain, most_part, most_ways;
} Limits;

// Whether `tile` is the least, of those `step` apart, to cover the side in one of the given counts.
static bool is_tight(int64_t side, int tile, int step, const int *counts, int count) {
    for (int i = 0; i < count; i++)
        if (CEIL_DIV(side, counts[i]) <= tile && CEIL_DIV(side, counts[i]) > tile - step)
            return true;
    return false;
}

// A tile is a power of two, or else fits the side closely in a few tiles, or in as many as fill the
// SMs.
static int list_covers(const Request *request, bool of_rows, bool whole, Limits limits,
                       Cover *covers) {
    const int64_t side = of_rows ? request->problem.m : request->problem.n;
    const int asked = of_rows ? request->tile.m : request->tile.n,
              sms = request->device->processors;
    const int counts[] = {1, 2, 3, sms, MAX(sms / 2, 1), 2 * sms};
    int count = 0;
    for (int ways = 1; ways <= limits.most_ways; ways *= 2)
        for (int part = limits.grain; part <= limits.most_part; part += limits.grain) {
            const int tile = ways * part;
            const bool is_round = !(part & (part - 1)) && tile < side && tile >= 4 && tile <= 1024;
            const bool suits =
                is_tight(side, tile, ways * limits.grain, counts, tile >= 24 ? COUNT_OF(counts) : 1)
                    ? tile / 2 < MAX(side, limits.grain)
                    : is_round;
            if ((asked ? tile == asked : suits) && (!whole || tile >= side))
                covers[count++] = (Cover){ways, part};
        }
    return count;
}

static bool suits_tensor_cores(const Request *request) {
    const Device *device = request->device;
    const Type type = request->problem.type;
    if (type == TYPE_I32 ||
        (type == TYPE_F32 && (request->problem.k < HALVES_LEAST_K || device->arch < 80)))
        return false;
    return tensor_rate(device, narrow_product_type(type)) >= simt_rate(device, type);
}

static void search_workers(Search *search, bool tensor, bool whole) {
    const Request *request = search->product.request;
    const Limits by_threads = {1, 8, 256};
    Cover rows[COVER_LIMIT], columns[COVER_LIMIT];
    const int row_count =
        list_covers(request, true, whole, tensor ? (Limits){16, 64, 8} : by_threads, rows);
    const int column_count =
        list_covers(request, false, whole, tensor ? (Limits){8, 72, 8} : by_threads, columns);
    for (const Cover *row = rows; row < rows + row_count; row++)
        for (const Cover *column = columns; column < columns + column_count; column++)
            if (row->ways * column->ways <= (tensor ? 8 : 256))
                search->complete(search, (Design){.tensor = tensor,
                                                  .tile = {row->ways * row->part,
                                                           column->ways * column->part, 0},
                                                  .ways_m = row->ways,
                                                  .ways_n = column->ways,
                                                  .items = 1,
                                                  .splits = 1,
                                                  .cluster = 1,
                                                  .stages = 1});
}

bool narrow_search(Search *search, bool whole, Reason *why) {
    const int tensor = request_setting(search->product.request, "TENSOR", -1);
    if (tensor != 0 && suits_tensor_cores(search->product.request))
        search_workers(search, true, whole);
    else if (tensor == 1)
        return refuse(
            why, "TENSOR=1: this GPU's tensor cores cannot take this type, or f32 with K under %d",
            HALVES_LEAST_K);
    if (tensor != 1)
        search_workers(search, false, whole);
    return search->best.seconds > 0 ||
           refuse(why, "no block of up to 256 threads fits %s",
                  whole ? "a whole matrix in its registers and shared memory"
                        : "the tile in its registers and shared memory; try sides that are powers "
                          "of two, up to 128");
}

void narrow_offer(Search *search, Design design) {
    Layout layout;
    // Few designs get past the quick estimate, which is never the higher.
    for (int padded = 0; padded < 2; padded++) {
        if (!narrow_lay_out(&search->product, design, padded, &layout))
            return;
        layout.seconds = narrow_seconds(&search->product, &layout);
        if (search->best.seconds && layout.seconds >= search->best.seconds)
            return;
    }
    search->best = layout;
}

static void define_window(Step *step, char name, const Window *window) {
    const Stream *stream = window->stream;
    TEXT_APPEND(step->source.macros,
                " %c_LD=%lld %c_STRIDE=%lld %c_BASE_ALIGN=%d %c_PITCH=%d %c_SWIZZLE=%d", name,
                (long long)stream->ld, name, (long long)stream->stride, name, stream->base_align,
                name, window->layout.pitch, name, window->layout.swizzle);
}

// As many slices as keep the loop's body to a few hundred instructions.
static int slices_to_unroll(const Layout *layout) {
    const int products = layout->part_m * layout->part_n;
    const int body =
        layout->a.accesses + layout->b.accesses +
        (layout->design.tensor ? products / (layout->halves ? 10 : 32) : products * layout->slice);
    return MAX(MIN(320 / body, 8), 1);
}

Step *narrow_step(Plan *plan, const Request *request, const Layout *layout) {
    const Problem *problem = &request->problem;
    const Design *design = &layout->design;
    Step *step = design->is_tiny ? plan_step(plan, problem, "TINY", "tiny")
                                 : plan_step(plan, problem, "SKINNY", "skinny");
    const struct {
        const char *name;
        int64_t value;
    } macros[] = {
        {"SIZE_M", problem->m},
        {"SIZE_N", problem->n},
        {"SIZE_K", problem->k},
        {"THREADS", design->threads},
        {"RESIDENT", MIN(layout->resident, layout->in_turn)},
        {"ITEMS", design->items},
        {"TENSOR", design->tensor},
        {"WAYS_M", design->ways_m},
        {"WAYS_N", design->ways_n},
        {"WAYS_K", design->ways_k},
        {"SLICE", layout->slice},
        {"UNROLL", slices_to_unroll(layout)},
        {"SPLITS", design->splits},
        {"CLUSTER", design->cluster},
        {"HALVES", layout->halves},
        {"PREFETCHERS", request_setting(request, "PREFETCH", 1)
                            ? layout->resident * request->device->processors
                            : 0},
    };
    for (int i = 0; i < COUNT_OF(macros); i++)
        step_define(step, macros[i].name, macros[i].value);
    step_define_tile(step, design->tile);
    define_window(step, 'A', &layout->a);
    define_window(step, 'B', &layout->b);
    define_window(step, 'C', &layout->c);
    step->grid.x = (unsigned)layout->blocks;
    step->block.x = design->threads;
    step->cluster = design->cluster > 1 ? design->cluster : 0;
    step->shared_bytes = layout->shared_bytes;
    // The compiler may need fewer registers than were guessed, which leaves room for more blocks.
    step_spread_evenly(step, request->device, layout->in_turn, MIN(layout->resident + 1, 15));
    step->dependent_launch = true;

    plan->tile = design->tile;
    plan->seconds = layout->seconds;
    if (layout->halves) {
        plan->products = 3;
        plan->product_type = TYPE_TF32;
    }
    return step;
}
