// Whether the inputs are there when the kernel starts.
#include "tool/program/host.h"
#include "tool/program/source.h"

#include <inttypes.h>

void note_short_copy(const Traffic *traffic, const Event *copy, int64_t bytes, const char *whither,
                     Findings *findings) {
    if (bytes >= traffic->bytes) {
        note_evidence(findings, FAULT_TRANSFER, "the copy of %s %s misses some of its elements",
                      traffic->name, whither);
        note_cause(findings, FAULT_TRANSFER,
                   "its offset is wrong, or its rows are not as far apart as the kernel takes them "
                   "to be: pitched memory needs cudaMemcpy2D()");
    } else {
        note_evidence(findings, FAULT_TRANSFER,
                      "only %" PRId64 " of the %" PRId64 " bytes of %s are copied %s", bytes,
                      traffic->bytes, traffic->name, whither);
        if (!*findings->of[FAULT_TRANSFER].cause)
            note_cause(
                findings, FAULT_TRANSFER, "%s",
                bytes * traffic->array->type.bytes == traffic->bytes
                    ? "the copy counts elements, not bytes: it lacks its sizeof"
                    : "the copy has the size of another matrix, of another type or of a pointer");
    }
    blame(findings, FAULT_TRANSFER, copy);
}

// Zeros may pad a matrix with whole lines, but a flat copy cannot pad the lines themselves.
static bool ends_within_a_line(const Traffic *traffic, const Event *copy) {
    const Matrix matrix = reading_matrix(traffic->reading, traffic->operand);
    int copies = 0;
    for (int i = 0; i < traffic->writes.count; i++)
        copies += traffic_event(traffic, &traffic->writes, i)->kind == EVENT_COPY;
    return copies == 1 && copy->rows == 1 && matrix_lines(matrix) > 1 &&
           matrix_line_length(matrix) > 1 &&
           traffic->recording->events[array_allocation(traffic->array)].memory == MEMORY_DEVICE &&
           copy->width % (matrix.ld * traffic->array->type.bytes) != 0 &&
           !traffic_is_changed(traffic, pipeline_last_launch(traffic->pipeline));
}

static void judge_input(const Traffic *traffic, Findings *findings) {
    const Event *events = traffic->recording->events;
    const int launch = pipeline_last_launch(traffic->pipeline);
    const Event *made = &events[array_allocation(traffic->array)];
    int64_t bytes = 0, late_bytes = 0;
    const Event *copy = traffic_copies(traffic, &traffic->writes, NONE, launch, &bytes);
    const Event *late = traffic_copies(traffic, &traffic->writes, launch, INT32_MAX, &late_bytes);
    const double unset = traffic_share(traffic, is_unset, launch);
    const double uncopied = traffic_share(traffic, is_not_copied_in, launch);
    // Memory that began as zeros does not show what is missing. Zeros may also be padding.
    const bool lacks_copy =
        made->memory == MEMORY_DEVICE && !traffic_is_changed(traffic, launch) &&
        (copy ? copy->rows == 1 &&
                    (traffic->array->symbol || bytes * traffic->array->type.bytes == traffic->bytes)
              : traffic->array->symbol && traffic->array->is_zero);
    if (copy && uncopied > 0 && (unset > 0 || lacks_copy || ends_within_a_line(traffic, copy))) {
        note_short_copy(traffic, copy, bytes, "to the GPU", findings);
    } else if (copy && unset > 0 &&
               !mentions(traffic->pipeline->program->source, TOPIC_READS_INPUT)) {
        note_evidence(findings, FAULT_TRANSFER,
                      "%s is copied from host memory of which %s was ever set", traffic->name,
                      unset < 1 ? "only a part" : "nothing");
        blame(findings, FAULT_TRANSFER, copy);
    } else if (!copy && (unset > 0 || lacks_copy)) {
        note_evidence(findings, FAULT_TRANSFER, "%s %s when the kernel starts", traffic->name,
                      unset > 0 && unset < 1 ? "is only partly set" : "has never been written");
        if (!*findings->of[FAULT_TRANSFER].cause)
            note_cause(
                findings, FAULT_TRANSFER, "%s",
                late ? "it is copied to the GPU only after the launch"
                : unset > 0 && unset < 1
                    ? "the loop or the kernel that fills it stops short"
                    : "its copy to the GPU is missing, or goes to another array or the other way");
        blame(findings, FAULT_TRANSFER, late ? late : made);
    }
}

// One input is passed twice, while the other is copied to the GPU and never used.
static void judge_twins(const Traffic *a, const Traffic *b, Findings *findings) {
    const Recording *recording = a->recording;
    if (a->array == b->array || array_address(a->array, 0) != array_address(b->array, 0))
        return;
    for (int i = 0; i < pipeline_first_launch(a->pipeline) && !findings->has_root; i++) {
        const Event *copy = &recording->events[i];
        const int allocation = recording_allocation(recording, i, copy->to);
        bool is_unused = copy->kind == EVENT_COPY && allocation != NONE;
        for (int j = i; j < recording->count && is_unused; j++)
            is_unused = recording->events[j].kind != EVENT_LAUNCH ||
                        !launch_points_to(recording, j, allocation);
        if (!is_unused)
            continue;
        note_evidence(
            findings, FAULT_TRANSFER,
            "%s and %s are the same array, while another is copied to the GPU and never used",
            a->name, b->name);
        blame(findings, FAULT_TRANSFER, pipeline_launch(a->pipeline));
    }
}

void judge_transfers(const Pipeline *pipeline, const Conclusion *conclusion, Findings *findings) {
    Reading used = conclusion->reading;
    used.problem.m -= conclusion->padding_rows;
    used.problem.n -= conclusion->padding_columns;
    const Traffic all[] = {traffic_of(pipeline, &used, OPERAND_A),
                           traffic_of(pipeline, &used, OPERAND_B),
                           traffic_of(pipeline, &used, OPERAND_C)};
    const Traffic *a = &all[OPERAND_A], *b = &all[OPERAND_B];
    // A benchmark that neither sets its inputs nor reads its result has no transfers to judge.
    if (!a->array->is_unset || !b->array->is_unset || result_is_used(pipeline)) {
        judge_input(a, findings);
        judge_input(b, findings);
        judge_twins(a, b, findings);
        judge_host_arrays(all, findings);
        judge_contents(all, &conclusion->behaviour, findings);
    }
    judge_waits(all, findings);
    judge_panels(a, &all[OPERAND_C], findings);
    judge_downloads(all, findings);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        traffic_free(&all[operand]);
}
