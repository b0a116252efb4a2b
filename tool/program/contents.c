// What the arrays hold when the kernel starts.
#include "tool/program/host.h"

#include <inttypes.h>
#include <stdlib.h>

// A fill may end in so many values that happen to be zero.
#define CHANCE_ZEROS 4L

// The recorder describes allocations, not the arrays in them.
static bool owns_its_allocation(const Traffic *traffic) {
    return allocation_bytes(&traffic->recording->events[array_allocation(traffic->array)]) ==
               traffic->array->bytes &&
           traffic->array->pieces.count == 1;
}

// A program with several test cases may well have zeros among them.
static bool is_the_only_case(const Traffic *input) {
    const Recording *recording = input->recording;
    const Event *own = pipeline_launch(input->pipeline);
    const int first = pipeline_step(input->pipeline, 0)->first;
    for (int i = 0; i < recording->count; i++) {
        const Event *event = &recording->events[i];
        const bool is_another =
            event->kind == EVENT_LAUNCH && !strcmp(event->symbol, own->symbol) &&
            input->pipeline->steps.count == 1 && strcmp(event->bytes, own->bytes) != 0;
        const bool is_refill = i > first &&
                               (event->kind == EVENT_COPY || event->kind == EVENT_CHANGED ||
                                event->kind == EVENT_OVERWRITE) &&
                               array_offset(recording, input->array, i, event->to) != NONE;
        if (is_another || is_refill)
            return false;
    }
    return true;
}

// A benchmark may multiply zeros by zeros, but then it has no use for random numbers.
static void judge_zeros(const Traffic *input, const Traffic *other, Findings *findings) {
    const Pipeline *pipeline = input->pipeline;
    // The state is of the first launch, which may be a warm-up.
    const int first = pipeline_step(pipeline, 0)->first;
    const Event *state = launch_state(input->recording, pipeline_last_launch(pipeline),
                                      array_allocation(input->array));
    if (findings->has_root || !input->array->is_zero || !state || state->value != CONTENTS_ZERO ||
        input->array->pieces.count > 1 || input->array->is_changed ||
        traffic_writes(input, array_address(input->array, 0), first, INT32_MAX) ||
        !result_is_used(pipeline) || !is_the_only_case(input) ||
        (other->array->is_zero && !code_mentions(pipeline->program->source, TOPIC_RANDOM_VALUES)))
        return;
    const Event *last = input->writes.count
                            ? traffic_event(input, &input->writes, input->writes.count - 1)
                            : &input->recording->events[array_allocation(input->array)];
    note_evidence(findings, FAULT_TRANSFER, "%s is all zeros when the kernel starts", input->name);
    note_cause(
        findings, FAULT_TRANSFER, "%s",
        last->kind == EVENT_COPY
            ? "the host fills a copy of its array, or another array, or divides whole numbers"
        : input->writes.count > 1 ? "it is cleared in place of C"
                                  : "its copy to the GPU is missing, or goes to another array");
    blame(findings, FAULT_TRANSFER, last);
}

// Memory that began as zeros shows a loop that stops short only by where its values end.
static void judge_short_fill(const Traffic *input, Findings *findings) {
    const Problem *problem = &input->reading->problem;
    const Event *state = launch_state(input->recording, pipeline_last_launch(input->pipeline),
                                      array_allocation(input->array));
    if (findings->has_root || !state || !state->extent || !owns_its_allocation(input) ||
        input->pipeline->steps.count > 1 ||
        mentions(input->pipeline->program->source, TOPIC_PADDING))
        return;
    const int size = input->array->type.bytes;
    const int64_t filled = CEIL_DIV((int64_t)state->extent, size), elements = input->bytes / size;
    const int64_t sides[] = {1, problem->m, problem->n, problem->k};
    const Matrix matrix = reading_matrix(input->reading, input->operand);
    for (int pair = 1; pair < (COUNT_OF(sides) + 1) * COUNT_OF(sides); pair++) {
        const int64_t side = sides[pair % COUNT_OF(sides)];
        // The last few are for lines that are taken to be another side apart.
        const int64_t count = pair / COUNT_OF(sides) < COUNT_OF(sides)
                                  ? sides[pair / COUNT_OF(sides)] * side
                                  : (matrix_lines(matrix) - 1) * side + matrix_line_length(matrix);
        if (count < filled || count > filled + CHANCE_ZEROS || count < 2 * CHANCE_ZEROS ||
            count + 4 * CHANCE_ZEROS > elements)
            continue;
        note_evidence(findings, FAULT_TRANSFER,
                      "only the first %" PRId64 " of the %" PRId64
                      " elements of %s are set, and the rest are zeros",
                      count, elements, input->name);
        note_cause(findings, FAULT_TRANSFER,
                   "the loop or the copy that fills it has the size of a row, or a size or a "
                   "stride of another matrix");
        blame(findings, FAULT_TRANSFER,
              input->writes.count ? traffic_event(input, &input->writes, input->writes.count - 1)
                                  : pipeline_launch(input->pipeline));
        return;
    }
}

// Such as a bias.
static void judge_further_inputs(const Pipeline *pipeline, Findings *findings) {
    for (int i = 0; i < pipeline->array_count && !findings->has_root; i++) {
        const Array *array = &pipeline->arrays[i];
        if (!array->is_unset || array->is_changed || !mentions(array->name, TOPIC_BIAS))
            continue;
        note_evidence(findings, FAULT_TRANSFER, "%s has never been written when the kernel starts",
                      array->name);
        blame(findings, FAULT_TRANSFER,
              &pipeline->program->recording.events[array_allocation(array)]);
    }
}

// A launch of another product, or an earlier one of this, that no copy or memset has followed.
static bool holds_earlier_result(const Traffic *c, const Traffic *a) {
    const Recording *recording = c->recording;
    const int launch = pipeline_first_launch(c->pipeline);
    for (int i = launch - 1; i > array_allocation(c->array); i--) {
        if (traffic_writes(c, array_address(c->array, 0), i - 1, i + 1) ||
            traffic_writes(a, array_address(a->array, 0), i - 1, i + 1))
            return false;
        if (recording->events[i].kind != EVENT_LAUNCH)
            continue;
        const bool alike = launches_are_alike(&recording->events[i], &recording->events[launch]);
        if (alike || launch_points_to(recording, i, array_allocation(c->array)))
            return alike || (program_kernel(c->pipeline->program, i) &&
                             launch_points_to(recording, i, array_allocation(a->array)) &&
                             !launch_changes(recording, i, array_allocation(a->array)));
        if (c->array->symbol)
            return false;
    }
    return false;
}

// Whether C is copied back for one input, and again for another that was added on top.
static bool carries_over(const Traffic *c, const Traffic *a) {
    const Recording *recording = c->recording;
    if (c->reads.count < 2 || c->pipeline->steps.count > 1)
        return false;
    const int first = LIST_AT(&c->reads, int, 0), second = LIST_AT(&c->reads, int, 1);
    int launches = 0;
    for (int i = first; i < second; i++)
        launches += recording->events[i].kind != EVENT_LAUNCH                                 ? 0
                    : launches_are_alike(&recording->events[i], pipeline_launch(c->pipeline)) ? 1
                                                                                              : 2;
    return launches == 1 && first > pipeline_last_launch(c->pipeline) &&
           traffic_writes(a, array_address(a->array, 0), first, second) &&
           !traffic_writes(c, array_address(c->array, 0), first, second) &&
           recording_last(recording, EVENT_EXIT)->value != ENDING_PASSED;
}

// Whether C is uploaded once, not as zeros, though nothing says that the product is added to it.
static bool starts_from_values(const Traffic *c, const Event *upload) {
    const Program *program = c->pipeline->program;
    const Event *state = launch_state(c->recording, pipeline_step(c->pipeline, 0)->first,
                                      array_allocation(c->array));
    char *prose = prose_of(program->source);
    const bool is_meant =
        c->pipeline->program->states_beta || mentions(prose, TOPIC_ACCUMULATION) ||
        mentions(pipeline_kernel(c->pipeline)->name, TOPIC_ACCUMULATION) ||
        code_mentions(program->source, TOPIC_BETA) || code_mentions(program->source, TOPIC_BIAS) ||
        recording_last(c->recording, EVENT_EXIT)->value == ENDING_PASSED;
    free(prose);
    return !is_meant && c->reading->problem.op == OP_GEMM && upload->kind == EVENT_COPY && state &&
           state > upload && owns_its_allocation(c) && !c->array->is_zero &&
           !traffic_is_changed(c, pipeline_step(c->pipeline, 0)->first) &&
           result_is_used(c->pipeline);
}

static void judge_old_c(const Traffic *c, const Traffic *a, const Behaviour *behaviour,
                        Findings *findings) {
    const Pipeline *pipeline = c->pipeline;
    const bool keeps =
        behaviour->kept >= 0.5 || (behaviour->beta != NONE && c->reading->problem.beta != 0);
    if ((!keeps && !behaviour->spreads_nan) || c->reading->addend != NONE)
        return;
    const double unset = traffic_share(c, is_unset, pipeline_step(pipeline, 0)->first);
    const int launch = pipeline_first_launch(pipeline);
    const Event *last_write = NULL;
    for (int i = 0; i < c->writes.count && LIST_AT(&c->writes, int, i) < launch; i++)
        last_write = traffic_event(c, &c->writes, i);
    const char *use = keeps ? "adds to" : "multiplies by a beta of 0, which does not cancel a NaN,";
    if (unset > 0) {
        note_evidence(findings, FAULT_READS_C,
                      "the kernel %s what %s holds, and %s of that was ever set", use, c->name,
                      unset < 1 ? "only a part" : "nothing");
        note_cause(findings, FAULT_READS_C, "%s",
                   !last_write ? "the host must first clear it with cudaMemset(): fresh memory is "
                                 "often zero, but only by chance"
                   : unset < 1 ? "what clears it is given too few bytes"
                               : "it is copied from a host array that was never set");
        blame(findings, FAULT_READS_C,
              last_write ? last_write : &c->recording->events[array_allocation(c->array)]);
    } else if (keeps && behaviour->beta == NONE && last_write && last_write->kind == EVENT_SET &&
               last_write->value) {
        note_evidence(findings, FAULT_READS_C,
                      "the kernel adds to %s, every byte of which is set to %d", c->name,
                      (int)last_write->value);
        blame(findings, FAULT_READS_C, last_write);
    } else if (keeps && behaviour->beta == NONE &&
               (carries_over(c, a) ||
                (holds_earlier_result(c, a) &&
                 array_is_downloaded(c->recording, c->array, launch, c->recording->count)))) {
        note_evidence(findings, FAULT_READS_C,
                      "the kernel adds to %s, which still holds the result of an earlier launch",
                      c->name);
        note_cause(findings, FAULT_READS_C, "it must be cleared before every launch");
        blame(findings, FAULT_READS_C, pipeline_launch(pipeline));
    } else if (keeps && behaviour->beta == NONE && last_write &&
               starts_from_values(c, last_write)) {
        note_evidence(findings, FAULT_READS_C,
                      "the kernel adds to %s, which the host fills with other values than zeros",
                      c->name);
        note_cause(
            findings, FAULT_READS_C,
            "it must be cleared; if C += A B is meant, say so in a comment or give --beta 1");
        blame(findings, FAULT_READS_C, last_write);
    }
}

void judge_contents(const Traffic all[OPERAND_COUNT], const Behaviour *behaviour,
                    Findings *findings) {
    for (Operand input = OPERAND_A; input <= OPERAND_B; input++) {
        judge_zeros(&all[input], &all[1 - input], findings);
        judge_short_fill(&all[input], findings);
    }
    judge_further_inputs(all->pipeline, findings);
    if (!findings->has_root)
        judge_old_c(&all[OPERAND_C], &all[OPERAND_A], behaviour, findings);
}
