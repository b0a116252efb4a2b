// Whether the result gets to the host.
#include "tool/program/host.h"
#include "tool/program/source.h"

// A program that reads back no more is only looking at a few elements.
#define GLANCE_ELEMENTS 64
// So many launches of one kind make a timing loop.
#define TIMING_LAUNCHES 3

static bool is_timing_loop(const Pipeline *pipeline) {
    const Recording *recording = &pipeline->program->recording;
    int launches = 0;
    for (int i = 0; i < recording->count; i++)
        launches += launches_are_alike(&recording->events[i], pipeline_launch(pipeline));
    return launches >= TIMING_LAUNCHES;
}

bool is_ever_used(const Recording *recording, int allocation) {
    for (int i = allocation + 1; i < recording->count; i++) {
        const Event *event = &recording->events[i];
        if (event->kind == EVENT_LAUNCH
                ? launch_points_to(recording, i, allocation)
                : event->to && event->kind != EVENT_FREE &&
                      recording_allocation(recording, i, event->to) == allocation)
            return true;
    }
    return false;
}

static void judge_idle_downloads(const Pipeline *pipeline, Findings *findings) {
    const Recording *recording = &pipeline->program->recording;
    for (int i = pipeline_last_launch(pipeline); i < recording->count && !findings->has_root; i++) {
        const Event *copy = &recording->events[i];
        if (copy->kind != EVENT_COPY || !is_download(recording, i))
            continue;
        const int source = recording_allocation(recording, i, copy->from);
        if (recording->events[source].memory == MEMORY_DEVICE &&
            !*recording->events[source].symbol &&
            copy->width * copy->rows == pipeline->arrays[pipeline->output].bytes &&
            !array_is_downloaded(recording, &pipeline->arrays[pipeline->output], 0, i) &&
            !is_ever_used(recording, source)) {
            note_evidence(findings, FAULT_TRANSFER,
                          "what is copied back is memory that no kernel was given, and not %s",
                          pipeline->arrays[pipeline->output].name);
            blame(findings, FAULT_TRANSFER, copy);
        }
    }
}

bool result_is_used(const Pipeline *pipeline) {
    const Recording *recording = &pipeline->program->recording;
    const Array *output = &pipeline->arrays[pipeline->output];
    const Event *last = &recording->events[pipeline_last_launch(pipeline)];
    if (recording->events[array_allocation(output)].memory != MEMORY_DEVICE)
        return true;
    for (int i = pipeline_first_launch(pipeline); i < recording->count; i++) {
        const Event *event = &recording->events[i];
        if ((event->kind == EVENT_COPY &&
             recording_allocation(recording, i, event->from) == array_allocation(output)) ||
            (event->kind == EVENT_COPY &&
             array_offset(recording, output, i, event->from) != NONE) ||
            (event > last && pipeline_feeds(pipeline, i)) ||
            (event->kind == EVENT_LAUNCH && event > last &&
             strcmp(event->symbol, last->symbol) != 0 &&
             (output->symbol || launch_points_to(recording, i, array_allocation(output)))))
            return true;
    }
    return false;
}

// It takes an array of C's size to the host for a second time, though nothing has changed it.
static bool repeats_download(const Traffic *c, int number) {
    const Event *events = c->recording->events, *copy = &events[number];
    const int source = recording_allocation(c->recording, number, copy->from);
    for (int i = number - 1; i > source && (int64_t)copy->width == c->bytes; i--) {
        if (events[i].kind == EVENT_LAUNCH && launch_points_to(c->recording, i, source))
            return false;
        if (events[i].kind == EVENT_COPY && events[i].from == copy->from)
            return true;
    }
    return false;
}

bool is_passed_over(const Pipeline *pipeline) {
    const Recording *recording = &pipeline->program->recording;
    if (pipeline->input_count != 2 || pipeline->output == NONE || is_timing_loop(pipeline) ||
        result_is_used(pipeline))
        return false;
    const int a = array_allocation(&pipeline->arrays[pipeline->inputs[0]]),
              b = array_allocation(&pipeline->arrays[pipeline->inputs[1]]);
    for (int i = pipeline_last_launch(pipeline) + 1; i < recording->count; i++)
        if (recording->events[i].kind == EVENT_LAUNCH)
            return !strcmp(recording->events[i].symbol, pipeline_launch(pipeline)->symbol) &&
                   launch_points_to(recording, i, a) != launch_points_to(recording, i, b) &&
                   !launch_points_to(recording, i,
                                     array_allocation(&pipeline->arrays[pipeline->output]));
    return false;
}

static bool is_benchmark(const Traffic *a) {
    if (is_timing_loop(a->pipeline) || !a->writes.count)
        return true;
    const char *source = a->pipeline->program->source;
    const Event *fill = traffic_event(a, &a->writes, 0);
    // It times its launch, and has no array on the host that the result could be meant for.
    return fill->kind == EVENT_SET || (mentions(source, TOPIC_TIMING) &&
                                       !has_result_for(source, traffic_host_name(a, fill).text));
}

static void judge_missing_result(const Traffic *c, const Traffic *a, const Traffic *b,
                                 Findings *findings) {
    const int launch = pipeline_last_launch(c->pipeline);
    int64_t bytes = 0;
    const Event *early = traffic_copies(c, &c->reads, NONE, launch, &bytes);
    const Event *backwards = traffic_copies(c, &c->writes, launch, INT32_MAX, &bytes);
    const Event *other = traffic_copies(a, &a->reads, launch, INT32_MAX, &bytes);
    other = other ? other : traffic_copies(b, &b->reads, launch, INT32_MAX, &bytes);
    const Event *again = NULL;
    bool downloads = false;
    for (int i = launch; i < c->recording->count; i++)
        if (is_download(c->recording, i)) {
            downloads = true;
            again = repeats_download(c, i) ? &c->recording->events[i] : again;
        }
    const Event *instead = early ? early : backwards ? backwards : other ? other : again;
    const bool has_failed = recording_last(c->recording, EVENT_EXIT)->value == ENDING_FAILED;
    // A benchmark need not look at its result, nor at that of every kernel.
    if (!instead && is_passed_over(c->pipeline)) {
        note_evidence(findings, FAULT_TRANSFER,
                      "nothing uses %s: the next product is given an input of this one again",
                      c->name);
        blame(findings, FAULT_TRANSFER, pipeline_launch(c->pipeline));
        return;
    }
    if (!instead && (downloads || (!has_failed && is_benchmark(a))))
        return;
    note_evidence(findings, FAULT_TRANSFER, "%s is never copied back after the launch", c->name);
    note_cause(findings, FAULT_TRANSFER, "%s",
               early       ? "it is copied back before the launch"
               : backwards ? "the copy goes the other way, and overwrites it"
               : instead   ? "another array is copied back in its place"
                           : "a missing cudaMemcpy() to the host");
    blame(findings, FAULT_TRANSFER, instead ? instead : pipeline_launch(c->pipeline));
}

// A copy or a memset that takes the place of the result which is first copied back, or NULL.
static const Event *overwrite_before_download(const Traffic *c) {
    const Event *events = c->recording->events;
    const int launch = pipeline_last_launch(c->pipeline);
    int read = 0;
    while (read < c->reads.count && LIST_AT(&c->reads, int, read) < launch)
        read++;
    if (read == c->reads.count)
        return NULL;
    read = LIST_AT(&c->reads, int, read);
    for (int i = read - 1; events[i].kind != EVENT_LAUNCH && events[i].kind != EVENT_GRAPH; i--)
        if (traffic_writes(c, events[read].from, i - 1, i + 1))
            return &events[i];
    return NULL;
}

// Whether so few bytes are taken on purpose, and not for want of a sizeof or of a loop over the
// rows.
static bool is_glance(const Traffic *c, const Event *last, int64_t bytes) {
    const int64_t size = c->array->type.bytes;
    const bool is_corner = last->rows > 1 && (int64_t)last->rows < c->reading->problem.m;
    const bool is_scattered =
        (int64_t)(last->width * last->rows) < bytes &&
        array_offset(c->recording, c->array, (int)(last - c->recording->events), last->from) >
            2 * bytes;
    if ((int64_t)last->width == size)
        return true;
    if (bytes > c->bytes / 8 || bytes * size == c->bytes || bytes == sizeof(void *))
        return false;
    return is_corner || is_scattered ||
           ((int64_t)last->extent == bytes && c->reads.count == 1 &&
            bytes != size * c->reading->problem.n) ||
           (bytes <= size * GLANCE_ELEMENTS && bytes != size * c->reading->problem.n);
}

// Padded inputs make a padded result. Where kernels made them, only the copy back can show that.
static bool is_padded(const Traffic *c, const Traffic *a, const Traffic *b, const Event *copy) {
    const int launch = pipeline_first_launch(c->pipeline);
    const Matrix matrix = reading_matrix(c->reading, OPERAND_C);
    const int64_t size = c->array->type.bytes;
    if (a->writes.count)
        return traffic_share(a, is_not_copied_in, launch) > 0 ||
               traffic_share(b, is_not_copied_in, launch) > 0;
    return traffic_is_changed(a, launch) && copy->rows > 1 && copy->width % size == 0 &&
           (int64_t)copy->from_pitch == matrix.ld * size &&
           (int64_t)copy->width > matrix_line_length(matrix);
}

// In an allocation that holds a chain's matrices, a copy of a later one lies within C's array too.
static bool goes_to_a_later_launch(const Traffic *c) {
    const Event *events = c->recording->events;
    const int last = pipeline_last_launch(c->pipeline);
    const uint64_t start =
        array_address(c->array, c->reading->places[OPERAND_C].start * c->array->type.bytes);
    if (traffic_share(c, is_not_read, last) < 1)
        return false;
    for (int i = last + 1; i < c->recording->count; i++)
        if (events[i].kind == EVENT_LAUNCH && !launches_are_alike(&events[i], &events[last]) &&
            launch_has_word(c->recording, i, start))
            return true;
    return false;
}

static void judge_result(const Traffic *c, const Traffic *a, const Traffic *b, Findings *findings) {
    const Event *ending = recording_last(c->recording, EVENT_EXIT);
    const int launch = pipeline_first_launch(c->pipeline);
    int64_t bytes = 0;
    const Event *copy = traffic_copies(c, &c->reads, launch, INT32_MAX, &bytes);
    const Event *clobber = overwrite_before_download(c);
    if (clobber) {
        note_evidence(findings, FAULT_TRANSFER,
                      "%s is overwritten after the launch, before it is copied back", c->name);
        blame(findings, FAULT_TRANSFER, clobber);
    } else if (copy && !is_padded(c, a, b, copy) && !is_glance(c, copy, bytes) &&
               traffic_share(c, is_not_read, launch) > 0 && !goes_to_a_later_launch(c))
        note_short_copy(c, copy, bytes, "back", findings);
    else if (!result_is_used(c->pipeline) && ending && ending->value <= ENDING_FAILED)
        judge_missing_result(c, a, b, findings);
}

void judge_downloads(const Traffic all[OPERAND_COUNT], Findings *findings) {
    const Pipeline *pipeline = all->pipeline;
    const Recording *recording = all->recording;
    judge_idle_downloads(pipeline, findings);
    // A program may give up when its kernel crashes.
    if (!findings->has_root &&
        !recording->events[launch_end(recording, pipeline_last_launch(pipeline))].error)
        judge_result(&all[OPERAND_C], &all[OPERAND_A], &all[OPERAND_B], findings);
}
