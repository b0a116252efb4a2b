#include "tool/program/intent.h"

#include "tool/program/source.h"
#include "tool/user/hints.h"

static bool data_is_varied(const Pipeline *pipeline, const Reading *reading, Operand operand) {
    const Event *state = launch_state(&pipeline->program->recording, pipeline_last_launch(pipeline),
                                      array_allocation(reading_array(pipeline, reading, operand)));
    return state && state->value == CONTENTS_VARIED;
}

bool passes_own_check(const Pipeline *pipeline, const Reading *reading) {
    const Event *ending = recording_last(&pipeline->program->recording, EVENT_EXIT);
    return ending && ending->value == ENDING_PASSED &&
           data_is_varied(pipeline, reading, OPERAND_A) &&
           data_is_varied(pipeline, reading, OPERAND_B);
}

// What is said far from the kernel may be of another one, or of what the host rearranges itself.
static bool comments_turn_a_matrix(const Pipeline *pipeline) {
    const char *source = pipeline->program->source;
    const Signature *kernel = pipeline_kernel(pipeline);
    const bool is_alone = pipeline->program->compiled->kernel_count == 1 &&
                          !code_mentions(source, TOPIC_TRANSPOSITION) &&
                          !code_mentions(source, TOPIC_TURNED_COPY);
    const char *said = is_alone ? kernel->comments : kernel->heading;
    // With a library or tensor cores, columns may be spoken of for their sake.
    if (mentions(said, TOPIC_STORED_BY_COLUMNS))
        return !mentions(source, TOPIC_MIXED_ORDERS);
    return hints_read(kernel).is_turned || (is_alone && mentions(said, TOPIC_TRANSPOSED_PRODUCT));
}

static bool is_said_to_be_turned(const Pipeline *pipeline, const Reading *reading) {
    return pipeline->steps.count == 1 &&
           (mentions(reading_array(pipeline, reading, OPERAND_B)->name, TOPIC_TRANSPOSITION) ||
            (comments_turn_a_matrix(pipeline) && !passes_own_check(pipeline, reading)));
}

Intent intent_of(const Pipeline *pipeline, const Reading *reading) {
    const char *source = pipeline->program->source;
    const bool by_columns = mentions(source, TOPIC_COLUMN_MAJOR);
    return (Intent){by_columns || mentions(source, TOPIC_TRANSPOSITION),
                    by_columns || pipeline_names_leading_dimensions(pipeline),
                    order_of_names(reading_array(pipeline, reading, OPERAND_A)->name,
                                   reading_array(pipeline, reading, OPERAND_B)->name) >= 0,
                    is_said_to_be_turned(pipeline, reading),
                    by_columns,
                    pipeline->steps.count == 1};
}

bool is_as_stated(const Case *request, const Problem *problem) {
    const Problem *stated = &request->problem;
    return (!request->stated.layout || (problem->a_transposed == stated->a_transposed &&
                                        problem->b_transposed == stated->b_transposed)) &&
           (!(request->stated.order || request->stated.layout) ||
            problem->column_major == stated->column_major) &&
           (!request->stated.batch || problem->batch == stated->batch);
}

bool is_intended(const Case *request, Intent intent, const Problem *problem) {
    if (intent.is_turned && !request->stated.layout && !request->stated.order &&
        problem->op == OP_GEMM && !strcmp(problem_layout(problem), "nn") && !problem->column_major)
        return false;
    return (request->stated.layout || intent.transposes ||
            (!problem->a_transposed && !problem->b_transposed)) &&
           (request->stated.order || !problem->column_major || intent.column_major ||
            intent.either_order);
}

static bool turns_only_squares(const Problem *problem) {
    return problem->column_major ? problem->m == problem->n && problem->n == problem->k
                                 : (!problem->a_transposed || problem->m == problem->k) &&
                                       (!problem->b_transposed || problem->n == problem->k);
}

bool layout_is_hinted(const Pipeline *pipeline, const Reading *reading) {
    const Problem *problem = &reading->problem;
    const Hints hints = hints_read(pipeline_kernel(pipeline));
    return !problem->column_major && !turns_only_squares(problem) &&
           (mentions(pipeline->program->source, TOPIC_ROW_PRODUCTS) ||
            (hints.a_transposed >= problem->a_transposed &&
             hints.b_transposed >= problem->b_transposed));
}

// It is right in a layout that nothing in the source speaks of. Between square matrices that is
// nearly always a slip. Otherwise the kernel has chosen its strides, and may well mean them.
void weigh_unspoken_layout(const Pipeline *pipeline, const Reading *found, Conclusion *conclusion) {
    const Problem *problem = &found->problem;
    const Event *ending = recording_last(&pipeline->program->recording, EVENT_EXIT);
    const bool is_hinted = layout_is_hinted(pipeline, found);
    char options[64];
    TEXT_SET(options, "--layout %s%s", problem_layout(problem),
             problem->column_major ? " --order col" : "");
    if (turns_only_squares(problem) || (ending && ending->value == ENDING_FAILED) ||
        (!is_hinted && !passes_own_check(pipeline, found) &&
         mentions(pipeline->program->source, TOPIC_PLAIN_LAYOUT))) {
        TEXT_SET(conclusion->remark, "If the matrices are meant to be stored that way, give %s",
                 options);
    } else if (is_hinted || passes_own_check(pipeline, found)) {
        conclusion->fit = FIT_AGREES;
        conclusion->reading = *found;
    } else {
        conclusion->fit = FIT_UNCLEAR;
        conclusion->reading = *found;
        TEXT_SET(conclusion->remark,
                 "it is a product only if a matrix is stored by columns, which nothing in the "
                 "program says: give %s if that is meant, and --layout nn if not",
                 options);
    }
}

// What the launch calls the array, or else its allocation.
static Expression name_of(const Pipeline *pipeline, const Array *array, bool at_launch) {
    const Program *program = pipeline->program;
    const Event *events = program->recording.events;
    return at_launch ? call_argument(program->source, &program->recording,
                                     &events[pipeline_step(pipeline, array->step)->first],
                                     array->parameter)
                     : call_argument(program->source, &program->recording,
                                     &events[array_allocation(array)], 0);
}

static bool takes_both_orders(const Pipeline *pipeline, const Reading *reading) {
    const Recording *recording = &pipeline->program->recording;
    const int own = pipeline_step(pipeline, pipeline->main)->launch;
    const int position = launch_pointer_position(
        recording, own, array_allocation(reading_array(pipeline, reading, OPERAND_A)));
    for (int i = 0; i < recording->count && position != NONE; i++)
        if (i != own && recording->events[i].kind == EVENT_LAUNCH &&
            !strcmp(recording->events[i].symbol, recording->events[own].symbol) &&
            strcmp(recording->events[i].bytes, recording->events[own].bytes) != 0 &&
            launch_pointer_position(
                recording, i, array_allocation(reading_array(pipeline, reading, OPERAND_B))) ==
                position)
            return true;
    return false;
}

// With square matrices, only the names show it.
void look_for_exchanged_factors(const Pipeline *pipeline, const Case *request,
                                Conclusion *conclusion) {
    Reading *reading = &conclusion->reading;
    const Problem *problem = &reading->problem;
    const char *source = pipeline->program->source;
    if (problem->op != OP_GEMM || problem->m != problem->n || problem->n != problem->k ||
        problem->column_major || problem->a_transposed || problem->b_transposed ||
        request->stated.layout || mentions(source, TOPIC_COLUMN_MAJOR) ||
        mentions(source, TOPIC_REVERSED_PRODUCT) || pipeline_takes_a_result(pipeline) ||
        takes_both_orders(pipeline, reading))
        return;
    for (int at_launch = 1; at_launch >= 0; at_launch--) {
        const Expression left =
            name_of(pipeline, reading_array(pipeline, reading, OPERAND_A), at_launch);
        const Expression right =
            name_of(pipeline, reading_array(pipeline, reading, OPERAND_B), at_launch);
        if (order_of_names(left.text, right.text) <= 0)
            continue;
        const Place exchanged = reading->places[OPERAND_A];
        reading->places[OPERAND_A] = reading->places[OPERAND_B];
        reading->places[OPERAND_B] = exchanged;
        conclusion->fit = FIT_MEANT;
        TEXT_SET(conclusion->remark,
                 "The kernel takes %s for the left factor and %s for the right; if that is meant, "
                 "give --layout nn",
                 strrchr(left.text, '&') ? strrchr(left.text, '&') + 1 : left.text,
                 strrchr(right.text, '&') ? strrchr(right.text, '&') + 1 : right.text);
        return;
    }
}
