// Whether the host, the copies and the kernels wait for each other.
#include "tool/program/host.h"

// With several launches, each copy need only be in order with the one that uses its piece.
static bool is_in_order(const Pipeline *pipeline, int event, bool all) {
    const Recording *recording = &pipeline->program->recording;
    for (int i = 0; i < pipeline->steps.count; i++) {
        const int launch = pipeline_step(pipeline, i)->launch;
        if (happens_before(recording, MIN(event, launch), MAX(event, launch)) != all)
            return !all;
    }
    return all;
}

// Whether a launch that is given the very place which a copy fills or empties is out of order with
// it.
static bool misses_its_piece(const Traffic *traffic, int copy, bool is_output) {
    const Pipeline *pipeline = traffic->pipeline;
    const Event *event = &traffic->recording->events[copy];
    for (int i = 0; i < pipeline->steps.count && event->kind == EVENT_COPY; i++) {
        const int launch = pipeline_step(pipeline, i)->launch;
        const char *parameters = traffic->recording->events[launch].bytes;
        const uint64_t piece = is_output ? event->from : event->to;
        // Launches that are all given the array's start find their pieces by a number.
        if ((copy < launch) == is_output || piece == array_address(traffic->array, 0))
            continue;
        for (uint64_t word = 0; next_word(&parameters, &word);)
            if (word == piece &&
                !happens_before(traffic->recording, MIN(copy, launch), MAX(copy, launch)))
                return true;
    }
    return false;
}

static bool is_used_whole(const Traffic *traffic) {
    for (int i = 0; i < traffic->pipeline->links.count; i++) {
        const Link link = LIST_AT(&traffic->pipeline->links, Link, i);
        if (link.array == traffic->reading->places[traffic->operand].array && link.offset)
            return false;
    }
    return traffic->writes.count == 1 && traffic->operand != OPERAND_C;
}

static void judge_order(const Traffic *traffic, bool is_output, Findings *findings) {
    const Pipeline *pipeline = traffic->pipeline;
    const List *list = is_output ? &traffic->reads : &traffic->writes;
    for (int i = 0; i < list->count && !findings->has_root; i++) {
        const int copy = LIST_AT(list, int, i);
        if ((is_output ? copy < pipeline_first_launch(pipeline)
                       : copy > pipeline_last_launch(pipeline)) ||
            (is_in_order(pipeline, copy, is_used_whole(traffic)) &&
             !misses_its_piece(traffic, copy, is_output)))
            continue;
        note_evidence(findings, FAULT_TRANSFER,
                      is_output ? "%s may be copied back before the kernel has ended"
                                : "the kernel may start before %s is set",
                      traffic->name);
        note_cause(
            findings, FAULT_TRANSFER,
            "the copy and the launch are on different streams, and neither waits for the other");
        blame(findings, FAULT_TRANSFER, &traffic->recording->events[copy]);
    }
}

// The host's first use of memory that a launch or an asynchronous copy wrote.
static void judge_touches(const Traffic *c, Findings *findings) {
    const Recording *recording = c->recording;
    const int launch = pipeline_last_launch(c->pipeline);
    for (int touch = launch; touch < recording->count && !findings->has_root; touch++) {
        const Event *event = &recording->events[touch];
        if (event->kind != EVENT_TOUCH)
            continue;
        int writer = array_offset(recording, c->array, touch, event->to) != NONE ? launch : NONE;
        for (int i = 0; i < c->reads.count && LIST_AT(&c->reads, int, i) < touch; i++)
            if (event_writes(traffic_event(c, &c->reads, i), event->to))
                writer = LIST_AT(&c->reads, int, i);
        if (writer == NONE || happens_before(recording, writer, touch))
            continue;
        note_evidence(findings, FAULT_TRANSFER,
                      "the host uses %s without waiting for the %s to end", c->name,
                      writer == launch ? "kernel" : "asynchronous copy");
        note_cause(
            findings, FAULT_TRANSFER,
            "a missing cudaDeviceSynchronize() or cudaStreamSynchronize(): the call returns at "
            "once");
        blame(findings, FAULT_TRANSFER, event);
    }
}

// The host's first write to memory that a launch or an asynchronous copy reads.
static void judge_overwrites(const Traffic *input, Findings *findings) {
    const Recording *recording = input->recording;
    for (int write = 0; write < recording->count && !findings->has_root; write++) {
        const Event *event = &recording->events[write];
        if (event->kind != EVENT_OVERWRITE)
            continue;
        const int launch = pipeline_first_launch(input->pipeline);
        int reader =
            launch < write && array_offset(recording, input->array, write, event->to) != NONE
                ? launch
                : NONE;
        for (int i = 0; i < input->writes.count && LIST_AT(&input->writes, int, i) < write; i++)
            if (traffic_event(input, &input->writes, i)->from &&
                event_reads(traffic_event(input, &input->writes, i), event->to))
                reader = LIST_AT(&input->writes, int, i);
        if (reader == NONE || happens_before(recording, reader, write))
            continue;
        note_evidence(findings, FAULT_TRANSFER,
                      "the host overwrites %s while the %s may still be reading it", input->name,
                      reader == launch ? "kernel" : "asynchronous copy");
        blame(findings, FAULT_TRANSFER, event);
    }
}

// What one kernel makes for another.
static void judge_launch_order(const Pipeline *pipeline, const Reading *reading,
                               Findings *findings) {
    const Recording *recording = &pipeline->program->recording;
    const Event *events = recording->events;
    for (int i = 0, writer = NONE; i < pipeline_last_launch(pipeline); i++) {
        writer = events[i].kind == EVENT_LAUNCH ? i : writer;
        for (int at = 0; at < pipeline->array_count && events[i].kind == EVENT_CHANGED; at++) {
            const Array *array = &pipeline->arrays[at];
            const Event *made = &events[array_allocation(array)];
            if (made->to != events[i].to || allocation_bytes(made) != array->bytes ||
                (at == pipeline->output && reading->problem.beta == 0))
                continue;
            for (int step = 0; step < pipeline->steps.count && !findings->has_root; step++) {
                const int reader = pipeline_step(pipeline, step)->launch;
                if (reader < writer ||
                    (at == pipeline->output &&
                     !strcmp(events[reader].symbol, events[writer].symbol)) ||
                    !launch_points_to(recording, reader, array_allocation(array)) ||
                    happens_before(recording, writer, reader))
                    continue;
                note_evidence(findings, FAULT_TRANSFER,
                              "the kernel may start before the one that writes %s has ended",
                              array->name);
                note_cause(findings, FAULT_TRANSFER,
                           "they are on different streams, and neither waits for the other");
                blame(findings, FAULT_TRANSFER, &events[reader]);
            }
        }
    }
}

void judge_waits(const Traffic all[OPERAND_COUNT], Findings *findings) {
    const Traffic *c = &all[OPERAND_C];
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        judge_order(&all[operand], false, findings);
    judge_order(c, true, findings);
    judge_launch_order(c->pipeline, c->reading, findings);
    judge_overwrites(&all[OPERAND_A], findings);
    judge_overwrites(&all[OPERAND_B], findings);
    judge_touches(c, findings);
}
