// Chooses among the readings. A faulty kernel often computes some other product perfectly, so the
// program's sizes decide what is meant, and the probe only decides what they leave open.
#include "tool/program/conclusion.h"

#include "lib/base/kinds.h"
#include "tool/program/intent.h"
#include "tool/program/source.h"
#include "tool/user/values.h"

#include <stdlib.h>

// Of readings that are held against the probe.
#define TRIED_LIMIT 20000
#define TRIED_TERM_LIMIT 2e7
// Plausibilities closer than this differ only by habit.
#define NEARLY 0.3
// A correlation that chance does not reach, on the probe's samples of a large C.
#define ALIKE 0.7
#define FEWEST_TELLING_ELEMENTS 64

static int by_plausibility(const void *left, const void *right) {
    const double difference =
        ((const Reading *)right)->plausibility - ((const Reading *)left)->plausibility;
    return (difference > 0) - (difference < 0);
}

static List possible_readings(const Pipeline *pipeline, const Behaviour *behaviour,
                              const Case *request, bool sweep) {
    const bool named_addition = mentions(pipeline_kernel(pipeline)->name, TOPIC_ADDITION);
    const bool tested = behaviour->ran && pipeline->input_count == 2;
    const bool adds = request->stated.op ? request->problem.op == OP_ADD
                      : tested ? behaviour->adds || (named_addition && behaviour->stays_small)
                               : named_addition && pipeline->input_count <= 2;
    List readings = {0};
    readings_propose(pipeline, adds ? OP_ADD : OP_GEMM, sweep, &readings);
    if (!request->stated.op && !tested && pipeline->input_count <= 2) {
        const int likelier = readings.count;
        readings_propose(pipeline, adds ? OP_GEMM : OP_ADD, sweep, &readings);
        for (int i = likelier; i < readings.count && !behaviour->ran; i++)
            LIST_AT(&readings, Reading, i).plausibility -= 1.5;
    }
    if (readings.count)
        qsort(readings.items, readings.count, sizeof(Reading), by_plausibility);
    return readings;
}

static bool is_side(const Problem *problem, int64_t side) {
    return side == problem->m || side == problem->n || side == problem->k;
}

// Whether a reading that the probe bears out may stand in place of a more plausible one.
static bool may_replace(const Pipeline *pipeline, const Reading *found, const Reading *likeliest) {
    const Problem *own = &found->problem, *other = &likeliest->problem;
    if (!likeliest->explains_arrays || found->plausibility > likeliest->plausibility - NEARLY)
        return true;
    // Its launches are told only their own pieces, or its numbers count something other than
    // elements, and so look like the sides of a batch's items.
    if (found->explains_arrays && own->batch == 1 &&
        (pipeline_pieces(pipeline) > 1 || other->batch > 1))
        return true;
    // It works on arrays that are padded to whole tiles.
    if (found->explains_arrays && own->m >= other->m && own->n >= other->n && own->k >= other->k &&
        own->batch == other->batch)
        return true;
    // It works on a corner of larger matrices.
    const bool is_corner =
        found->places[OPERAND_C].ld > matrix_line_length(reading_matrix(found, OPERAND_C)) &&
        !is_side(other, own->m) && !is_side(other, own->n) &&
        (own->op == OP_ADD || !is_side(other, own->k));
    return found->is_told && !found->unexplained &&
           (is_corner || (pipeline_names_leading_dimensions(pipeline) && likeliest->unexplained));
}

static bool is_borne_out(const Reading *reading, const Behaviour *behaviour) {
    return reading->agreement == 1 && reading->fits &&
           behaviour->written <= problem_elements(&reading->problem, OPERAND_C);
}

// Among equals, a kernel that agrees with none is taken to mean the layout that is spoken of.
static double merit(const Reading *reading, Intent intent) {
    const Problem *problem = &reading->problem;
    const bool is_spoken =
        intent.by_columns ? problem->column_major && !strcmp(problem_layout(problem), "nn")
                          : intent.transposes && intent.is_one_step && !problem->column_major &&
                                !strcmp(problem_layout(problem), "nt");
    return reading->plausibility + NEARLY * reading->agreement + 0.015 * is_spoken;
}

// A faulty kernel is blamed in the layout that it comes close to, if that may be meant.
static void follow_likeness(const Pipeline *pipeline, const Probe *probe, const Case *request,
                            const List *readings, Conclusion *conclusion) {
    const Reading own = conclusion->reading, *list = readings->items;
    const Intent intent = intent_of(pipeline, list);
    if (problem_elements(&own.problem, OPERAND_C) < FEWEST_TELLING_ELEMENTS ||
        probe_likeness(probe, &own) > ALIKE / 2)
        return;
    for (const Reading *other = list;
         other < list + readings->count && other->plausibility > own.plausibility - NEARLY; other++)
        if (other->problem.m == own.problem.m && other->problem.n == own.problem.n &&
            other->explains_arrays && is_as_stated(request, &other->problem) &&
            (is_intended(request, intent, &other->problem) || layout_is_hinted(pipeline, other)) &&
            probe_likeness(probe, other) > ALIKE) {
            conclusion->reading = *other;
            return;
        }
}

static void choose(const Pipeline *pipeline, const Probe *probe, const Case *request,
                   const List *readings, Conclusion *conclusion) {
    Reading *const list = readings->items;
    const Intent intent = intent_of(pipeline, list);
    const Reading *likeliest = NULL, *found = NULL, *unspoken = NULL;
    double terms = 0;
    for (int i = 0; i < MIN(readings->count, TRIED_LIMIT) && terms < TRIED_TERM_LIMIT; i++) {
        Reading *reading = &list[i];
        if (!is_as_stated(request, &reading->problem))
            continue;
        const bool intended = is_intended(request, intent, &reading->problem);
        if (likeliest && !may_replace(pipeline, reading, likeliest))
            continue;
        if (conclusion->behaviour.ran) {
            reading->agreement = probe_agreement(probe, reading);
            terms += (double)reading->problem.k;
        }
        if (intended && (!likeliest || merit(reading, intent) > merit(likeliest, intent)))
            likeliest = reading;
        if (is_borne_out(reading, &conclusion->behaviour) && intended) {
            found = reading;
            break;
        }
        if (is_borne_out(reading, &conclusion->behaviour) && !unspoken)
            unspoken = reading;
    }
    if (found || likeliest) {
        conclusion->reading = found ? *found : *likeliest;
        conclusion->fit = found ? FIT_AGREES : likeliest->explains_arrays ? FIT_MEANT : FIT_NONE;
    }
    if (found && found->problem.k == likeliest->problem.k && likeliest->explains_arrays &&
        !found->problem.column_major) {
        conclusion->padding_rows = MAX(found->problem.m - likeliest->problem.m, 0);
        conclusion->padding_columns = MAX(found->problem.n - likeliest->problem.n, 0);
    }
    if (!found && unspoken)
        weigh_unspoken_layout(pipeline, unspoken, conclusion);
    else if (conclusion->fit == FIT_MEANT && conclusion->behaviour.ran)
        follow_likeness(pipeline, probe, request, readings, conclusion);

    // Nothing speaks of columns, so it merely takes B before A.
    Reading *reading = &conclusion->reading;
    if (reading->problem.column_major && !intent.column_major && !request->stated.order) {
        const Place first = reading->places[OPERAND_A];
        reading->places[OPERAND_A] = reading->places[OPERAND_B];
        reading->places[OPERAND_B] = first;
        reading->problem = problem_in_row_major(&reading->problem);
    }
}

static bool settle_types(const Pipeline *pipeline, const Case *request, Conclusion *conclusion) {
    Reading *reading = &conclusion->reading;
    Problem *problem = &reading->problem;
    const ValueType in = reading_array(pipeline, reading, OPERAND_A)->type;
    if (!value_types_equal(in, reading_array(pipeline, reading, OPERAND_B)->type) ||
        !nearest_types(in, reading_array(pipeline, reading, OPERAND_C)->type, &problem->type,
                       &problem->out))
        return false;
    if (reading->bias != NONE &&
        !value_type_serves(pipeline->arrays[reading->bias].type, problem->out))
        return false;
    if (problem->type == TYPE_F32 && (request->stated.type ? request->problem.type == TYPE_TF32
                                                           : pipeline_kernel(pipeline)->uses_tf32))
        problem->type = problem->out = TYPE_TF32;
    Reason why;
    problem->narrow_sums = request->problem.narrow_sums;
    if (!kinds_check(problem, &why))
        problem->narrow_sums = false;
    return true;
}

static bool subtracts_on_purpose(const Pipeline *pipeline, const Probe *probe,
                                 const Conclusion *conclusion) {
    char *prose = prose_of(pipeline->program->source);
    const bool is_meant = mentions(prose, TOPIC_SUBTRACTION) ||
                          mentions(pipeline_kernel(pipeline)->name, TOPIC_SUBTRACTION);
    free(prose);
    return is_meant && conclusion->behaviour.ran &&
           fabs(probe_scale(probe, &conclusion->reading) + 1) < 0.01;
}

static void settle_scales(const Pipeline *pipeline, const Probe *probe, Conclusion *conclusion) {
    const Behaviour *behaviour = &conclusion->behaviour;
    const Number *numbers = pipeline->numbers.items;
    Problem *problem = &conclusion->reading.problem;
    problem->alpha = 1;
    if (problem->op == OP_ADD)
        return;
    if (behaviour->alpha != NONE)
        problem->alpha = numbers[behaviour->alpha].value;
    else if (subtracts_on_purpose(pipeline, probe, conclusion))
        problem->alpha = -1;
    problem->beta = behaviour->beta != NONE
                        ? numbers[behaviour->beta].value
                        : conclusion->reading.addend != NONE || behaviour->kept >= 0.5;
}

// People also call a matrix product "element-wise" when each thread computes one element. So the
// word counts only where the output has an input's size, and no result is a sum of terms.
static bool is_elementwise_product(const Pipeline *pipeline, const Conclusion *conclusion,
                                   const char *words) {
    const int64_t results = array_elements(&pipeline->arrays[pipeline->output]);
    bool is_alike = false;
    for (int i = 0; i < pipeline->input_count; i++)
        is_alike |= array_elements(&pipeline->arrays[pipeline->inputs[i]]) == results;
    return is_alike && conclusion->behaviour.ran &&
           (pipeline->input_count != 2 || conclusion->behaviour.stays_small) &&
           mentions(words, TOPIC_ELEMENTWISE);
}

// Why a kernel that does not agree with its reading is still not to be blamed, or NULL.
static const char *doubt_about(const Pipeline *pipeline, const Probe *probe,
                               const Conclusion *conclusion) {
    const char *source = pipeline->program->source;
    const Behaviour *behaviour = &conclusion->behaviour;
    const Reading *reading = &conclusion->reading;
    if (conclusion->fit != FIT_AGREES && mentions(source, TOPIC_TEXTURE))
        return "it may read a texture, which the checks cannot fill";
    if (behaviour->beta == NONE && behaviour->kept != 0 && behaviour->kept != 1 &&
        mentions(source, TOPIC_BETA))
        return "its beta is fixed in the source, where the checks cannot vary it";
    const Number *numbers = pipeline->numbers.items;
    if (reading->problem.op == OP_ADD &&
        ((behaviour->alpha != NONE && numbers[behaviour->alpha].value != 1) ||
         (behaviour->beta != NONE && numbers[behaviour->beta].value != 1)))
        return "it scales the matrices that it adds";
    // A partial agreement shows that the reading is the right one, unless a ReLU's zeros make it.
    if (conclusion->fit == FIT_AGREES || (reading->agreement > 0.75 && reading->bias == NONE))
        return NULL;
    if (behaviour->written >= 2 * problem_elements(&reading->problem, OPERAND_C) &&
        behaviour->written == array_elements(&pipeline->arrays[pipeline->output]))
        return "it fills an array that is several times the size of the product";
    // With equal sides, a bias may as well be meant to run the other way.
    if (reading->bias != NONE)
        return mentions(source, TOPIC_OTHER_EPILOGUE) || reading->problem.m == reading->problem.n
                   ? "it is no product with a bias for each column, nor the ReLU of one"
                   : NULL;
    if (pipeline->input_count > 2 && reading->addend == NONE)
        return "it has more inputs than a product takes";
    // A slip may repeat the terms, but does not divide them.
    const double scale =
        behaviour->ran && behaviour->alpha == NONE ? probe_scale(probe, reading) : 0;
    if (scale != 0 && fabs(scale - reading->problem.alpha) > 0.01 &&
        (mentions(source, TOPIC_ALPHA) || fabs(scale - rint(scale)) > 0.01 || fabs(scale) < 0.5))
        return "its alpha is fixed in the source, where the checks cannot vary it";
    if (reading->agreement < 0.25 && passes_own_check(pipeline, reading) && !*conclusion->remark &&
        pipeline->steps.count > 1 &&
        !(behaviour->ran && probe_likeness(probe, reading) > ALIKE / 2))
        return "its launches together are no product that fits its arrays, yet its own check "
               "passes";
    if (behaviour->ran && (mentions(source, TOPIC_OTHER_PRODUCT) ||
                           is_elementwise_product(pipeline, conclusion, source) ||
                           (!behaviour->is_odd && mentions(source, TOPIC_NONLINEAR))))
        return "it is no plain product, and the source speaks of more than one";
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        if (reading_array(pipeline, reading, operand)->is_untyped)
            return "its parameters do not give the type of its matrices";
    return NULL;
}

// Such as comparing two results, whose sizes can fit some product by chance.
static bool may_do_other_work(const Pipeline *pipeline, const Conclusion *conclusion) {
    const Reading *reading = &conclusion->reading;
    const char *name = pipeline_kernel(pipeline)->name;
    return pipeline->input_count < 2 || mentions(name, TOPIC_OTHER_WORK) ||
           is_elementwise_product(pipeline, conclusion, name) ||
           (pipeline_takes_a_result(pipeline) &&
            (reading->unexplained || problem_elements(&reading->problem, OPERAND_C) == 1));
}

// Any kernel from two arrays to a third of their size fits a sum, or a product of single terms.
static bool is_other_elementwise_work(const Pipeline *pipeline, const Reading *reading) {
    const Problem *problem = &reading->problem;
    return problem->k == 1 && (problem->op == OP_ADD || problem->m == 1 || problem->n == 1) &&
           reading->agreement < 0.75 && pipeline->program->compiled->kernel_count > 1 &&
           !mentions(pipeline_kernel(pipeline)->name, TOPIC_ADDITION);
}

// Strips of A and C with one B are one product.
static void join_strips(Reading *reading) {
    Problem *problem = &reading->problem;
    const Place *places = reading->places;
    if (problem->batch > 1 && !problem->column_major && !problem->a_transposed &&
        !places[OPERAND_B].stride &&
        places[OPERAND_A].stride == problem->m * places[OPERAND_A].ld &&
        places[OPERAND_C].stride == problem->m * places[OPERAND_C].ld) {
        problem->m *= problem->batch;
        problem->batch = 1;
    }
}

Conclusion conclude(const Pipeline *pipeline, const Probe *probe, const Case *request, bool sweep) {
    Conclusion conclusion = {.behaviour = probe ? probe->behaviour : behaviour_by_names(pipeline)};
    const List readings = possible_readings(pipeline, &conclusion.behaviour, request, sweep);
    if (readings.count)
        choose(pipeline, probe, request, &readings, &conclusion);
    free(readings.items);
    if (conclusion.fit == FIT_MEANT && conclusion.reading.agreement < 0.25 &&
        may_do_other_work(pipeline, &conclusion))
        conclusion.fit = FIT_NONE;
    if (conclusion.fit == FIT_MEANT && is_other_elementwise_work(pipeline, &conclusion.reading))
        conclusion.fit = FIT_NONE;
    // One element can agree by chance, and does not explain a larger array.
    if (problem_elements(&conclusion.reading.problem, OPERAND_C) == 1 &&
        array_elements(&pipeline->arrays[pipeline->output]) > 1)
        conclusion.fit = FIT_NONE;
    if (conclusion.fit == FIT_NONE)
        return conclusion;

    join_strips(&conclusion.reading);
    settle_scales(pipeline, probe, &conclusion);
    conclusion.has_problem = settle_types(pipeline, request, &conclusion);
    const char *doubt = conclusion.has_problem ? doubt_about(pipeline, probe, &conclusion)
                                               : "gemmbench has no product of its matrices' types";
    if (doubt) {
        conclusion.fit = FIT_UNCLEAR;
        TEXT_SET(conclusion.remark, "%s", doubt);
    }
    if (conclusion.fit == FIT_AGREES)
        look_for_exchanged_factors(pipeline, request, &conclusion);
    return conclusion;
}
