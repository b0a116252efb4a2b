#include "tool/program/pipeline.h"

#include <stdlib.h>

const Signature *program_kernel(const Program *program, int launch) {
    const Event *event = &program->recording.events[launch];
    const char *symbol = event->symbol;
    if (event->kind != EVENT_LAUNCH || is_thrust_or_cub(symbol))
        return NULL;
    for (int i = 0; i < program->compiled->kernel_count; i++)
        if (!strcmp(program->compiled->kernels[i].symbol, symbol))
            return &program->compiled->kernels[i];
    return NULL;
}

bool program_launches(const Program *program, const Signature *kernel) {
    for (int i = 0; i < program->recording.count; i++)
        if (program_kernel(program, i) == kernel)
            return true;
    return false;
}

const Signature *kernel_not_launched(const Program *program) {
    for (int i = 0; i < program->compiled->kernel_count; i++) {
        const Signature *kernel = &program->compiled->kernels[i];
        if (!is_thrust_or_cub(kernel->symbol) && !program_launches(program, kernel))
            return kernel;
    }
    return NULL;
}

const Step *pipeline_step(const Pipeline *pipeline, int index) {
    return &LIST_AT(&pipeline->steps, Step, index);
}

const Signature *pipeline_kernel(const Pipeline *pipeline) {
    return pipeline_step(pipeline, pipeline->main)->kernel;
}

const Event *pipeline_launch(const Pipeline *pipeline) {
    return &pipeline->program->recording.events[pipeline_step(pipeline, pipeline->main)->launch];
}

int pipeline_first_launch(const Pipeline *pipeline) {
    return pipeline_step(pipeline, 0)->launch;
}

int pipeline_last_launch(const Pipeline *pipeline) {
    return pipeline_step(pipeline, pipeline->steps.count - 1)->launch;
}

int pipeline_pieces(const Pipeline *pipeline) {
    int pieces = 0;
    for (int i = 0; i < pipeline->steps.count; i++)
        pieces += pipeline_step(pipeline, i)->kernel == pipeline_kernel(pipeline);
    return pieces;
}

bool pipeline_feeds(const Pipeline *pipeline, int launch) {
    const Recording *recording = &pipeline->program->recording;
    if (pipeline->output == NONE || !program_kernel(pipeline->program, launch))
        return false;
    const int output = array_allocation(&pipeline->arrays[pipeline->output]),
              last = pipeline_last_launch(pipeline);
    const int position = launch_pointer_position(recording, launch, output);
    // Not every launch is seen to change what it writes.
    return position != NONE && !launch_changes(recording, launch, output) &&
           (strcmp(recording->events[launch].symbol, recording->events[last].symbol) != 0 ||
            position != launch_pointer_position(recording, last, output));
}

int pipeline_refusal(const Pipeline *pipeline) {
    const Recording *recording = &pipeline->program->recording;
    for (int i = 0; i < pipeline->steps.count; i++)
        if (recording->events[launch_end(recording, pipeline_step(pipeline, i)->first)].value)
            return pipeline_step(pipeline, i)->first;
    return NONE;
}

bool pipeline_has_stray(const Pipeline *pipeline) {
    const Recording *recording = &pipeline->program->recording;
    const Stray *stray = &pipeline->stray;
    return *stray->name && pipeline->array_count < OPERAND_COUNT &&
           (stray->address || recording->events[launch_end(recording, stray->launch)].error);
}

bool pipeline_takes_a_result(const Pipeline *pipeline) {
    const Event *events = pipeline->program->recording.events;
    const Signature *writer = NULL;
    int changed = 0;
    bool takes = false;
    for (int i = 0; i < pipeline_step(pipeline, 0)->first; i++) {
        if (events[i].kind == EVENT_LAUNCH) {
            writer = program_kernel(pipeline->program, i);
            changed = 0;
        }
        // A kernel that sets up several arrays changes more than one.
        if (events[i].kind != EVENT_CHANGED || changed++ || events[i + 1].kind == EVENT_CHANGED ||
            !writer || signature_pointers(writer) < OPERAND_COUNT)
            continue;
        for (int j = 0; j < pipeline->input_count; j++)
            takes |=
                events[i].to == events[array_allocation(&pipeline->arrays[pipeline->inputs[j]])].to;
    }
    return takes;
}

bool is_for_other_kernels(const Pipeline *pipeline, const char *symbol) {
    const Compiled *compiled = pipeline->program->compiled;
    uint64_t named = 0;
    for (int i = 0; i < compiled->kernel_count; i++)
        named |= compiled->kernels[i].variables;
    for (int i = 0; i < pipeline->steps.count; i++)
        named &= ~pipeline_step(pipeline, i)->kernel->variables;
    return named & variable_bit(symbol);
}

int step_parameters(const Pipeline *pipeline, const Step *step, size_t at[PARAMETER_LIMIT]) {
    const char *text = pipeline->program->recording.events[step->launch].bytes;
    int count = 0;
    for (size_t next = step->at; *text && count < PARAMETER_LIMIT;) {
        at[count++] = next;
        next += ROUND_UP(read_parameter(&text, NULL), IMAGE_ALIGNMENT);
    }
    return count;
}

void pipeline_free(Pipeline *pipeline) {
    for (int i = 0; i < pipeline->array_count; i++)
        free(pipeline->arrays[i].pieces.items);
    free(pipeline->steps.items);
    free(pipeline->structures.items);
    free(pipeline->links.items);
    free(pipeline->numbers.items);
    free(pipeline->image);
    *pipeline = (Pipeline){0};
}
