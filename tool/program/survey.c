#include "tool/program/survey.h"

#include "lib/base/hash.h"
#include "tool/program/host.h"
#include "tool/program/pieces.h"
#include "tool/program/source.h"
#include "tool/user/values.h"

#include <stdlib.h>

#define LAUNCH_KIND_LIMIT 4096
// Of one kernel's sizes or block shapes, so many of the first and of the last are tried.
#define SWEEP_ENDS 3

// The first of the user's launches that are alike.
typedef struct {
    int launch;
    const Signature *kernel;
    uint64_t allocations, pointers; // hashes of what its parameters point to
    bool is_taken;                  // by some part
} Kind;

typedef struct {
    const Surveyor *surveyor;
    const Recording *recording;
    List kinds, candidates;
} Search;

static Kind *kind_at(const Search *search, int index) {
    return &LIST_AT(&search->kinds, Kind, index);
}

static Kind describe_kind(const Search *search, int launch) {
    Kind kind = {.launch = launch, .kernel = program_kernel(search->surveyor->program, launch)};
    const char *parameters = search->recording->events[launch].bytes;
    for (uint64_t word = 0; next_word(&parameters, &word);) {
        const int allocation = recording_allocation(search->recording, launch, word);
        if (allocation != NONE) {
            kind.allocations = hash_bytes(kind.allocations, &allocation, sizeof allocation);
            kind.pointers = hash_bytes(kind.pointers, &word, sizeof word);
        }
    }
    return kind;
}

// Nothing works after a kernel has crashed.
static void list_kinds(Search *search) {
    const Event *events = search->recording->events;
    for (int i = 0; i < search->recording->count && search->kinds.count < LAUNCH_KIND_LIMIT; i++) {
        if (events[i].kind == EVENT_END && events[i].error && !events[i].value)
            return;
        bool is_new = program_kernel(search->surveyor->program, i);
        for (int j = search->kinds.count - 1; j >= 0 && is_new; j--)
            is_new = !launches_are_alike(&events[kind_at(search, j)->launch], &events[i]);
        if (is_new) {
            const Kind kind = describe_kind(search, i);
            LIST_ADD(&search->kinds, Kind) = kind;
        }
    }
}

// NOLINTBEGIN(clang-analyzer-core.NullDereference): a part has a launch
static int first_launch(const Part *part) {
    return LIST_AT(&part->launches, int, 0);
}

static int last_launch(const Part *part) {
    return LIST_AT(&part->launches, int, part->launches.count - 1);
}

// NOLINTEND(clang-analyzer-core.NullDereference)

static bool is_blank(const Array *array) {
    return array->is_unset || array->is_zero;
}

// It makes inputs for some later kernel, and has none of its own.
static bool sets_up(const Search *search, const Pipeline *pipeline) {
    int filled = 0, ready = 0;
    for (int i = 0; i < pipeline->array_count; i++) {
        filled += pipeline->arrays[i].is_changed && is_blank(&pipeline->arrays[i]);
        ready += !is_blank(&pipeline->arrays[i]);
    }
    const Kind *last = kind_at(search, search->kinds.count - 1);
    const bool is_followed =
        last->kernel != pipeline_kernel(pipeline) && last->launch > pipeline_last_launch(pipeline);
    return is_followed && ready < MIN(2, pipeline->array_count) &&
           (filled > 1 || pipeline->output == NONE ||
            !array_is_downloaded(search->recording, &pipeline->arrays[pipeline->output],
                                 pipeline_last_launch(pipeline), last->launch));
}

// A launch from one array to another that writes `into` or reads `from`, or NONE.
static int find_helper(const Search *search, const Pipeline *pipeline, const Array *array,
                       bool before) {
    for (int at = 0; at < search->kinds.count; at++) {
        const Kind *kind = kind_at(search, before ? search->kinds.count - 1 - at : at);
        if (before ? kind->launch >= pipeline_step(pipeline, 0)->first
                   : kind->launch <= pipeline_step(pipeline, pipeline->steps.count - 1)->first)
            continue;
        if (!launch_points_to(search->recording, kind->launch, array_allocation(array)))
            continue;
        Pipeline helper = pipeline_create(pipeline->program, &kind->launch, 1, 0);
        const bool moves = helper.array_count == 2 && helper.output != NONE;
        const Array *near =
            !moves ? NULL : &helper.arrays[before ? helper.output : helper.inputs[0]];
        const bool helps = moves && array_allocation(near) == array_allocation(array) &&
                           value_types_equal(helper.arrays[0].type, helper.arrays[1].type) &&
                           !(before && is_blank(&helper.arrays[helper.inputs[0]]));
        pipeline_free(&helper);
        if (helps)
            return kind->launch;
    }
    return NONE;
}

// With the launches that transpose or pad its inputs, and that sum or crop its output.
static Part widened(const Search *search, const Part *narrow, const Pipeline *pipeline) {
    int helpers[ARRAY_LIMIT], count = 0;
    for (int i = 0; i < pipeline->input_count; i++) {
        const int helper =
            find_helper(search, pipeline, &pipeline->arrays[pipeline->inputs[i]], true);
        if (helper != NONE)
            helpers[count++] = helper;
    }
    if (count == 2 && helpers[0] > helpers[1])
        helpers[2] = helpers[0], helpers[0] = helpers[1], helpers[1] = helpers[2];
    Part wide = part_of(helpers, count);
    wide.main = count;
    for (int i = 0; i < narrow->launches.count; i++)
        LIST_ADD(&wide.launches, int) = LIST_AT(&narrow->launches, int, i);
    const Array *output = &pipeline->arrays[pipeline->output];
    const int after = find_helper(search, pipeline, output, false);
    if (after != NONE && !array_is_downloaded(search->recording, output, first_launch(narrow),
                                              search->recording->count))
        LIST_ADD(&wide.launches, int) = after;
    return wide;
}

// One with a name that we do not know counts if it only moves values, for a transposed product.
static bool helpers_only_rearrange(const Search *search, const Part *wide, const Problem *narrow) {
    const Program *program = search->surveyor->program;
    const bool transposes = (narrow->a_transposed || narrow->b_transposed) &&
                            !type_is_integer(narrow->type) &&
                            mentions(program->source, TOPIC_TRANSPOSITION);
    const Signature *main = program_kernel(program, LIST_AT(&wide->launches, int, wide->main));
    bool only = true;
    for (int i = 0; i < wide->launches.count; i++) {
        const Signature *kernel = program_kernel(program, LIST_AT(&wide->launches, int, i));
        only &= kernel == main || mentions(kernel->name, TOPIC_REARRANGEMENT) ||
                (transposes && !kernel->computes_reals);
    }
    return only;
}

// Takes over the part's launches.
static void consider(Search *search, Part part, bool sweep) {
    Pipeline pipeline = part_pipeline(search->surveyor->program, &part);
    const bool was_refused = pipeline_refusal(&pipeline) != NONE;
    const bool is_candidate = was_refused || !sets_up(search, &pipeline);
    if (is_candidate && pipeline.output != NONE && pipeline.input_count >= 2) {
        Part wide = widened(search, &part, &pipeline);
        const Fit widely = wide.launches.count > part.launches.count
                               ? study(search->surveyor, &wide, sweep)
                               : FIT_NONE;
        const Fit narrowly =
            widely == FIT_AGREES ? FIT_NONE : study(search->surveyor, &part, sweep);
        const bool takes_wide =
            widely == FIT_AGREES ||
            (widely == FIT_MEANT && wide.conclusion.reading.fits &&
             (narrowly != FIT_AGREES ||
              helpers_only_rearrange(search, &wide, &part.conclusion.reading.problem)));
        free(takes_wide ? part.launches.items : wide.launches.items);
        part = takes_wide ? wide : part;
    } else if (is_candidate) {
        study(search->surveyor, &part, sweep);
    }
    const Signature *kernel = pipeline_step(&pipeline, 0)->kernel;
    const bool may_be_product =
        pipeline.array_count + pipeline_has_stray(&pipeline) >= OPERAND_COUNT &&
        !mentions(kernel->name, TOPIC_OTHER_WORK) && !mentions(kernel->name, TOPIC_ELEMENTWISE) &&
        !pipeline_takes_a_result(&pipeline);
    if (is_candidate && (part.conclusion.fit != FIT_NONE || may_be_product || was_refused ||
                         pipeline_has_stray(&pipeline)))
        LIST_ADD(&search->candidates, Part) = part;
    else
        free(part.launches.items);
    pipeline_free(&pipeline);
}

static void consider_family(Search *search, int first) {
    const Kind head = *kind_at(search, first);
    List family = {0};
    bool same_pointers = true, same_parameters = true;
    for (int i = first; i < search->kinds.count; i++) {
        Kind *kind = kind_at(search, i);
        if (kind->kernel == head.kernel && kind->allocations == head.allocations) {
            LIST_ADD(&family, int) = kind->launch;
            kind->is_taken = true;
            same_pointers &= kind->pointers == head.pointers;
            same_parameters &= !strcmp(search->recording->events[kind->launch].bytes,
                                       search->recording->events[head.launch].bytes);
        }
    }
    if (!same_parameters && are_pieces(search->surveyor, &family, same_pointers))
        consider(search, part_of(family.items, family.count), false);
    else
        for (int i = 0; i < family.count; i++)
            if (i < SWEEP_ENDS || i >= family.count - SWEEP_ENDS)
                consider(search, part_of(&LIST_AT(&family, int, i), 1), !same_parameters);
    free(family.items);
}

// One kernel may do the whole tiles and another the edges.
static void join_neighbours(const Search *search) {
    Part *parts = search->candidates.items;
    for (int first = 0, end = 1; first < search->candidates.count; first = end++) {
        if (parts[first].conclusion.fit == FIT_AGREES)
            continue;
        Part joint = part_of(parts[first].launches.items, parts[first].launches.count);
        for (; end < search->candidates.count && parts[end].conclusion.fit != FIT_AGREES &&
               first_launch(&parts[end]) > last_launch(&joint);
             end++)
            for (int i = 0; i < parts[end].launches.count; i++)
                LIST_ADD(&joint.launches, int) = LIST_AT(&parts[end].launches, int, i);
        if (end - first > 1 && study(search->surveyor, &joint, false) == FIT_AGREES) {
            for (int i = first; i < end; i++) {
                free(parts[i].launches.items);
                parts[i] = (Part){0};
            }
            parts[first] = joint;
        } else {
            free(joint.launches.items);
        }
    }
}

static const Signature *kernel_of(const Search *search, const Part *part) {
    return program_kernel(search->surveyor->program, LIST_AT(&part->launches, int, part->main));
}

// Whether its result is used before another launch has written over it, as in a chain of products.
static bool outlasts_later_launches(const Pipeline *pipeline) {
    const Recording *recording = &pipeline->program->recording;
    for (int i = pipeline_last_launch(pipeline) + 1;
         i < recording->count && pipeline->output != NONE; i++) {
        const Array *output = &pipeline->arrays[pipeline->output];
        if (pipeline_feeds(pipeline, i) || array_is_downloaded(recording, output, i, i + 1))
            return true;
        if (recording->events[i].kind == EVENT_LAUNCH &&
            (output->is_fixed || output->pieces.count > 1 ||
             !launch_points_to(recording, pipeline_last_launch(pipeline),
                               array_allocation(output)) ||
             launch_points_to(recording, i, array_allocation(output))))
            return false;
    }
    return false;
}

// Whether the same call was accepted with another grid or block.
static bool ran_otherwise(const Recording *recording, int launch) {
    const Event *events = recording->events;
    for (int i = 0; i < recording->count; i++)
        if (events[i].kind == EVENT_LAUNCH && !strcmp(events[i].symbol, events[launch].symbol) &&
            !events[launch_end(recording, i)].error &&
            (!*events[launch].bytes || !strcmp(events[i].bytes, events[launch].bytes)))
            return true;
    return false;
}

// A launch whose result nobody takes may be a warm-up, and wrong without harm.
static double claim_to_the_row(const Search *search, int index) {
    const Part *parts = search->candidates.items, *part = &parts[index];
    int next = search->recording->count;
    for (int i = search->candidates.count - 1; i > index; i--)
        if (parts[i].launches.count && kernel_of(search, &parts[i]) == kernel_of(search, part))
            next = first_launch(&parts[i]);
    Pipeline pipeline = part_pipeline(search->surveyor->program, part);
    const bool is_refused = pipeline_refusal(&pipeline) != NONE;
    // A sweep of blocks may go on until CUDA refuses one, and then take no result.
    const bool is_noticed = is_refused && mentions(pipeline.program->source, TOPIC_ERROR_CHECK) &&
                            ran_otherwise(search->recording, first_launch(part)) &&
                            recording_last(search->recording, EVENT_EXIT)->value <= ENDING_PASSED;
    bool counts = !is_noticed && (next == search->recording->count || is_refused);
    for (int i = first_launch(part); i < next && !counts; i++)
        counts = is_download(search->recording, i);
    counts = counts || is_passed_over(&pipeline) || outlasts_later_launches(&pipeline);

    const Fit fit = part->conclusion.fit;
    const bool is_wrong =
        fit == FIT_MEANT || host_is_at_fault(search->surveyor, &pipeline, &part->conclusion);
    pipeline_free(&pipeline);
    if (is_wrong || fit != FIT_AGREES)
        return !counts ? -1 : is_wrong ? INFINITY : 0;
    return problem_flops(&part->conclusion.reading.problem);
}

static bool serves_another(const Search *search, int index) {
    const Part *parts = search->candidates.items;
    for (int i = 0; i < search->candidates.count; i++)
        for (int j = 0; j < parts[i].launches.count && i != index; j++)
            if (parts[i].launches.count > parts[index].launches.count &&
                LIST_AT(&parts[i].launches, int, j) == first_launch(&parts[index]))
                return true;
    return false;
}

void survey_program(const Surveyor *surveyor, Survey *survey) {
    Search search = {.surveyor = surveyor, .recording = &surveyor->program->recording};
    list_kinds(&search);
    for (int i = 0; i < search.kinds.count; i++) {
        int before = 0, after = 0;
        for (int j = 0; j < search.kinds.count; j++)
            *(j < i ? &before : &after) +=
                kind_at(&search, j)->kernel == kind_at(&search, i)->kernel;
        if (!kind_at(&search, i)->is_taken && (before < SWEEP_ENDS || after <= SWEEP_ENDS))
            consider_family(&search, i);
    }
    join_neighbours(&search);

    const Part *candidates = search.candidates.items;
    double claims[PART_LIMIT];
    survey->count = 0;
    for (int i = 0; i < search.candidates.count; i++) {
        if (!candidates[i].launches.count || serves_another(&search, i))
            continue;
        const double claim = claim_to_the_row(&search, i);
        int row = 0;
        while (row < survey->count &&
               kernel_of(&search, &survey->parts[row]) != kernel_of(&search, &candidates[i]))
            row++;
        if (row == PART_LIMIT || (row < survey->count && claim <= claims[row]))
            continue;
        if (row < survey->count)
            free(survey->parts[row].launches.items);
        survey->count = MAX(survey->count, row + 1);
        survey->parts[row] = candidates[i];
        survey->parts[row].launches =
            part_of(candidates[i].launches.items, candidates[i].launches.count).launches;
        claims[row] = claim;
    }
    for (int i = 0; i < search.candidates.count; i++)
        free(candidates[i].launches.items);
    free(search.candidates.items);
    free(search.kinds.items);
}

void survey_free(Survey *survey) {
    for (int i = 0; i < survey->count; i++)
        free(survey->parts[i].launches.items);
    survey->count = 0;
}
