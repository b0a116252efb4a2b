// The step that runs a layout of `skinny` or `tiny`.
#include "lib/plan/narrow.h"

static void define_window(Step *step, char name, const Window *window) {
    const Stream *stream = window->stream;
    TEXT_APPEND(step->source.macros,
                " %c_LD=%lld %c_STRIDE=%lld %c_BASE_ALIGN=%d %c_PITCH=%d %c_SWIZZLE=%d", name,
                (long long)stream->ld, name, (long long)stream->stride, name, stream->base_align,
                name, window->layout.pitch, name, window->layout.swizzle);
}

// As many slices as keep the loop's body to a few hundred instructions. Two of f32 in halves
// are often a whole k-step, whose addresses are then constants. Two of c64 would spill.
static int slices_to_unroll(const Problem *problem, const Layout *layout) {
    if (layout->halves && type_is_complex(problem->type))
        return 1;
    const int products = layout->design.part_m * layout->design.part_n;
    const int body = layout->a.accesses + layout->b.accesses +
                     (layout->design.tensor ? products / (layout->halves ? 10 : 32)
                                            : products * layout->design.slice);
    return MAX(MIN(320 / body, 8), 1 + layout->halves);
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
        {"STAGES", design->stages},
        {"TENSOR", design->tensor},
        {"WAYS_M", design->ways_m},
        {"WAYS_N", design->ways_n},
        {"WAYS_K", design->ways_k},
        {"SLICE", layout->design.slice},
        {"UNROLL", slices_to_unroll(problem, layout)},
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
        plan->products = 3 * real_products(problem);
        plan->product_type = TYPE_F16;
    }
    return step;
}
