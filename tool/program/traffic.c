#include "tool/program/traffic.h"

#include <stdlib.h>

// Elements are sampled at the ends and the middle of so many lines.
#define SAMPLED_LINES 1024

const Event *traffic_event(const Traffic *traffic, const List *list, int index) {
    return &traffic->recording->events[LIST_AT(list, int, index)];
}

Traffic traffic_of(const Pipeline *pipeline, const Reading *reading, Operand operand) {
    const Recording *recording = &pipeline->program->recording;
    const Array *array = &pipeline->arrays[reading->places[operand].array];
    const Matrix matrix = reading_matrix(reading, operand);
    const int64_t items = matrix.stride ? reading->problem.batch : 1;
    Traffic traffic = {pipeline, recording,
                       reading,  operand,
                       array,    .bytes = items * matrix.rows * matrix.columns * array->type.bytes};
    TEXT_SET(traffic.name, "%c (%s)", 'A' + operand, array->name);
    for (int i = 0; i < recording->count; i++) {
        const Event *event = &recording->events[i];
        if ((event->kind != EVENT_COPY && event->kind != EVENT_SET) || event->error)
            continue;
        // One copy may span several arrays of an allocation.
        const uint64_t start = array_address(array, 0);
        const bool alive = recording_allocation(recording, i, start) == array_allocation(array);
        if (array_offset(recording, array, i, event->to) != NONE ||
            (alive && event_writes(event, start)))
            LIST_ADD(&traffic.writes, int) = i;
        if (array_offset(recording, array, i, event->from) != NONE ||
            (alive && event->from && event_reads(event, start)))
            LIST_ADD(&traffic.reads, int) = i;
    }
    return traffic;
}

void traffic_free(const Traffic *traffic) {
    free(traffic->writes.items);
    free(traffic->reads.items);
}

double traffic_share(const Traffic *traffic, ElementTest *test, int when) {
    const Matrix matrix = reading_matrix(traffic->reading, traffic->operand);
    const int64_t lines = matrix_lines(matrix) * traffic->reading->problem.batch;
    const int64_t length = matrix_line_length(matrix), sampled = MIN(lines, SAMPLED_LINES);
    double passed = 0;
    for (int64_t i = 0; i < 3 * sampled; i++) {
        const int64_t line = sampled > 1 ? i / 3 * (lines - 1) / (sampled - 1) : 0;
        const Position at = matrix_position(matrix, line * length + i % 3 * (length - 1) / 2);
        const int64_t offset =
            reading_index(traffic->reading, traffic->operand, at) * traffic->array->type.bytes;
        passed += test(traffic, array_address(traffic->array, offset), when);
    }
    return passed / (double)(3 * sampled);
}

bool traffic_writes(const Traffic *traffic, uint64_t address, int after, int before) {
    for (int i = 0; i < traffic->writes.count; i++) {
        const int write = LIST_AT(&traffic->writes, int, i);
        if (write > after && write < before &&
            event_writes(traffic_event(traffic, &traffic->writes, i), address))
            return true;
    }
    return false;
}

// Whether only copies and memsets can have written it before the pipeline.
static bool is_copied_only(const Traffic *traffic) {
    const Event *events = traffic->recording->events;
    const int allocation = array_allocation(traffic->array);
    bool only = events[allocation].memory == MEMORY_DEVICE && !traffic->array->symbol;
    for (int i = allocation; i < pipeline_step(traffic->pipeline, 0)->first && only; i++)
        only =
            events[i].kind != EVENT_LAUNCH || !launch_points_to(traffic->recording, i, allocation);
    return only;
}

bool is_unset(const Traffic *traffic, uint64_t address, int when) {
    const Event *state = launch_state(traffic->recording, when,
                                      recording_allocation(traffic->recording, when, address));
    // Nothing is seen of a launch that goes into a graph.
    if (!state)
        return is_copied_only(traffic) &&
               !traffic_writes(traffic, address, NONE, pipeline_last_launch(traffic->pipeline));
    for (const Event *area = state + 1; area->kind == EVENT_UNSET; area++)
        if (event_writes(area, address))
            return !traffic_writes(traffic, address, (int)(state - traffic->recording->events),
                                   pipeline_last_launch(traffic->pipeline));
    return false;
}

bool is_not_copied_in(const Traffic *traffic, uint64_t address, int when) {
    for (int i = 0; i < traffic->writes.count && LIST_AT(&traffic->writes, int, i) < when; i++) {
        const Event *write = traffic_event(traffic, &traffic->writes, i);
        if (write->kind == EVENT_COPY && event_writes(write, address))
            return false;
    }
    return true;
}

bool is_not_read(const Traffic *traffic, uint64_t address, int when) {
    for (int i = 0; i < traffic->reads.count; i++)
        if (LIST_AT(&traffic->reads, int, i) > when &&
            event_reads(traffic_event(traffic, &traffic->reads, i), address))
            return false;
    return true;
}

const Event *traffic_copies(const Traffic *traffic, const List *list, int after, int before,
                            int64_t *bytes) {
    const Event *last = NULL;
    *bytes = 0;
    for (int i = 0; i < list->count; i++) {
        const Event *copy = traffic_event(traffic, list, i);
        if (copy->kind != EVENT_COPY || LIST_AT(list, int, i) <= after ||
            LIST_AT(list, int, i) >= before)
            continue;
        if (!last || last->to != copy->to)
            *bytes += (int64_t)(copy->width * copy->rows);
        last = copy;
    }
    return last;
}

bool traffic_is_changed(const Traffic *traffic, int before) {
    for (int i = 0; i < before; i++)
        if (traffic->recording->events[i].kind == EVENT_CHANGED &&
            traffic->recording->events[i].to ==
                traffic->recording->events[array_allocation(traffic->array)].to)
            return true;
    return false;
}

Expression traffic_host_name(const Traffic *traffic, const Event *copy) {
    const bool is_source =
        host_side(traffic->recording, (int)(copy - traffic->recording->events)).is_source;
    // A pitched copy has a pitch before its source.
    return call_argument(traffic->pipeline->program->source, traffic->recording, copy,
                         !is_source       ? 0
                         : copy->to_pitch ? 2
                                          : 1);
}
