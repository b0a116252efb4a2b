// Where a pipeline's arrays lie, and which it reads and writes.
#include "tool/program/pipeline.h"
#include "tool/program/source.h"
#include "tool/user/values.h"

int array_allocation(const Array *array) {
    return LIST_AT(&array->pieces, Piece, 0).allocation;
}

int64_t array_elements(const Array *array) {
    return (int64_t)array->bytes / array->type.bytes;
}

int64_t array_offset(const Recording *recording, const Array *array, int when, uint64_t address) {
    int64_t before = 0;
    for (int i = 0; i < array->pieces.count; i++) {
        const Piece piece = LIST_AT(&array->pieces, Piece, i);
        if (address - piece.address < piece.bytes)
            return recording_allocation(recording, when, address) == piece.allocation
                       ? before + (int64_t)(address - piece.address)
                       : NONE;
        before += (int64_t)piece.bytes;
    }
    return NONE;
}

uint64_t array_address(const Array *array, int64_t offset) {
    const Piece *piece = array->pieces.items, *last = piece + array->pieces.count - 1;
    for (; piece < last && offset >= (int64_t)piece->bytes; piece++)
        offset -= (int64_t)piece->bytes;
    return piece->address + offset;
}

bool array_is_downloaded(const Recording *recording, const Array *array, int after, int before) {
    for (int i = after; i < before; i++) {
        const Event *event = &recording->events[i];
        const uint64_t address = event->kind == EVENT_TOUCH ? event->to : event->from;
        if (address && array_offset(recording, array, i, address) != NONE &&
            is_download(recording, i))
            return true;
    }
    return false;
}

static void note_contents(const Pipeline *pipeline, Array *array) {
    const Recording *recording = &pipeline->program->recording;
    const int allocation = array_allocation(array);
    const Event *state =
        launch_state(recording, pipeline_step(pipeline, array->step)->first, allocation);
    array->is_zero = state && state->value == CONTENTS_ZERO;
    const Piece piece = LIST_AT(&array->pieces, Piece, 0);
    for (const Event *area = state ? state + 1 : NULL; area && area->kind == EVENT_UNSET; area++)
        array->is_unset |= event_writes(area, piece.address) &&
                           event_writes(area, piece.address + (piece.bytes - 1) / 8 * 8);
    for (int i = array->step; i < pipeline->steps.count && !array->is_changed; i++)
        if (i == array->step ||
            pipeline_step(pipeline, i)->kernel != pipeline_step(pipeline, i - 1)->kernel)
            array->is_changed =
                launch_changes(recording, pipeline_step(pipeline, i)->first, allocation);
}

// No one sign will do: a faulty kernel may change nothing, or its inputs too, and a faulty host may
// read back the wrong array.
static double likeness_to_output(const Pipeline *pipeline, int index) {
    const Recording *recording = &pipeline->program->recording;
    const Array *array = &pipeline->arrays[index];
    const bool downloaded =
        array_is_downloaded(recording, array, pipeline_last_launch(pipeline), recording->count);
    // In a pipeline of several kernels, the result is the last to appear.
    return 4.0 * array->is_changed + 2.5 * downloaded + 2.0 * array->is_unset + array->is_zero +
           1.25 * mentions(array->name, TOPIC_OUTPUT) + 3.0 * (array->step > pipeline->main) +
           0.01 * index;
}

static bool is_known(ValueType type) {
    return type.kind == VALUE_INTEGER ? type.bytes <= (int)sizeof(int64_t)
                                      : type.kind == VALUE_REAL && type.type != TYPE_COUNT;
}

// As the host declares what it copies there or back; TYPE_COUNT if it does not.
static Type copied_type(const Recording *recording, const Array *array) {
    for (int i = 0; i < recording->count; i++) {
        const Event *copy = &recording->events[i];
        if (copy->kind != EVENT_COPY || (array_offset(recording, array, i, copy->to) == NONE &&
                                         array_offset(recording, array, i, copy->from) == NONE))
            continue;
        for (Type type = 0; type < TYPE_COUNT; type++)
            if (!strcmp(copy->element, type_name(type)))
                return type;
    }
    return TYPE_COUNT;
}

static bool is_bytes(const Array *array) {
    return array->type.kind == VALUE_INTEGER && array->type.bytes == 1;
}

// A pointer to void, or to the bytes of a pitched matrix, has the type that the host copies to it,
// or else the one that the source measures.
static void settle_types(Pipeline *pipeline) {
    static const struct {
        const char *words;
        Type type;
    } measured[] = {{"sizeof(int)", TYPE_I32},    {"sizeof(float)", TYPE_F32},
                    {"sizeof(double)", TYPE_F64}, {"sizeof(half)", TYPE_F16},
                    {"sizeof(__half)", TYPE_F16}, {"bfloat16", TYPE_BF16}};
    Type likeliest = TYPE_F32;
    int kinds = 0;
    for (int i = 0; i < COUNT_OF(measured); i++)
        if (strstr(pipeline->program->source, measured[i].words)) {
            likeliest = measured[i].type;
            kinds++;
        }
    bool only_bytes = kinds == 1 && !type_is_integer(likeliest);
    for (int i = 0; i < pipeline->array_count; i++)
        only_bytes &= is_bytes(&pipeline->arrays[i]);
    const Recording *recording = &pipeline->program->recording;
    for (Array *array = pipeline->arrays; array < pipeline->arrays + pipeline->array_count;
         array++) {
        const bool is_open = only_bytes || !is_known(array->type);
        const bool is_pitched = recording->events[array_allocation(array)].to_pitch;
        const Type copied =
            is_open || (is_pitched && is_bytes(array)) ? copied_type(recording, array) : TYPE_COUNT;
        if (copied != TYPE_COUNT || is_open) {
            array->type = value_type_of(copied != TYPE_COUNT ? copied : likeliest);
            array->is_untyped = copied == TYPE_COUNT && kinds != 1;
        }
    }
}

// What a helper reads stands for what it gives to the main step.
static void inherit_positions(Pipeline *pipeline) {
    Array *const arrays = pipeline->arrays, *const end = arrays + pipeline->array_count;
    for (Array *array = arrays; array < end; array++) {
        for (const Array *made = arrays; made < end && !array->position; made++)
            if (made->step == array->step && made->position) {
                array->position = made->position;
                memcpy(array->name, made->name, sizeof array->name);
            }
        array->position = array->position ? array->position : ARRAY_LIMIT;
    }
}

void pipeline_assign_roles(Pipeline *pipeline) {
    settle_types(pipeline);
    inherit_positions(pipeline);
    pipeline->output = NONE;
    double best = 0;
    for (int i = 0; i < pipeline->array_count; i++) {
        note_contents(pipeline, &pipeline->arrays[i]);
        const double likeness = likeness_to_output(pipeline, i);
        if (!pipeline->arrays[i].is_const && likeness >= best) {
            best = likeness;
            pipeline->output = i;
        }
    }
    for (int position = 1; position <= ARRAY_LIMIT; position++)
        for (int i = 0; i < pipeline->array_count; i++)
            if (i != pipeline->output && pipeline->arrays[i].position == position)
                pipeline->inputs[pipeline->input_count++] = i;
    // Beyond two, what is blank or is written is workspace, or another kernel's result.
    const Recording *recording = &pipeline->program->recording;
    for (int at = pipeline->input_count - 1; at >= 0 && pipeline->input_count > 2; at--) {
        const Array *array = &pipeline->arrays[pipeline->inputs[at]];
        if (array->is_changed || array->is_unset || (array->is_zero && !array->is_const) ||
            (array->symbol && array_is_downloaded(recording, array, 0, recording->count)))
            memmove(&pipeline->inputs[at], &pipeline->inputs[at + 1],
                    (--pipeline->input_count - at) * sizeof(int));
    }
}
