#include "tool/program/replayer.h"

#include "lib/base/hash.h"
#include "tool/base/watch.h"
#include "tool/user/values.h"

#include <stdlib.h>

// A copy of the image on the machine, for one placing of the arrays.
typedef struct {
    uint64_t key;
    char *image;
} PlacedStructures;

Replayer replayer_open(const Pipeline *pipeline, const Machine *machine, Module *module) {
    Replayer replayer = {pipeline, machine, module, .image = allocate(pipeline->image_bytes + 1)};
    memcpy(replayer.image, pipeline->image, pipeline->image_bytes);
    for (int i = 0; i < pipeline->array_count; i++)
        if (pipeline->arrays[i].symbol)
            replayer.at[i] = module->variable(module, pipeline->arrays[i].symbol);
    return replayer;
}

void replayer_close(Replayer *replayer) {
    for (int i = 0; i < ARRAY_LIMIT; i++)
        if (replayer->owned[i])
            replayer->machine->release(replayer->owned[i]);
    for (int i = 0; i < replayer->placed_structures.count; i++)
        replayer->machine->release(
            LIST_AT(&replayer->placed_structures, PlacedStructures, i).image);
    free(replayer->placed_structures.items);
    free(replayer->image);
}

void replayer_allocate(Replayer *replayer, int array, size_t bytes, size_t margin) {
    const Array *recorded = &replayer->pipeline->arrays[array];
    if (recorded->symbol) {
        replayer->module->set(replayer->at[array], 0, recorded->bytes);
        return;
    }
    // It is as well or as badly aligned as the program's own.
    const size_t before = ROUND_UP(margin, 256) + array_address(recorded, 0) % 256;
    replayer->owned[array] = replayer->machine->allocate(before + bytes + margin);
    replayer->module->set(replayer->owned[array], 0, before + bytes + margin);
    replayer->at[array] = (char *)replayer->owned[array] + before;
}

void replayer_set(Replayer *replayer, const Number *number, double value) {
    double aligned = 0;
    value_store(number->type, &aligned, 0, value);
    memcpy(replayer->image + number->at, &aligned, number->type.bytes);
}

void replayer_set_scale(Replayer *replayer, int number, double value) {
    const Number *numbers = replayer->pipeline->numbers.items;
    for (int i = 0; i < replayer->pipeline->numbers.count && number != NONE; i++)
        if (numbers[i].value == numbers[number].value &&
            !strcmp(numbers[i].name, numbers[number].name) &&
            (i == number || numbers[i].step != numbers[number].step))
            replayer_set(replayer, &numbers[i], value);
}

static void relink(Replayer *replayer, const char *placed_image) {
    const Pipeline *pipeline = replayer->pipeline;
    for (int i = 0; i < pipeline->links.count; i++) {
        const Link link = LIST_AT(&pipeline->links, Link, i);
        const uint64_t address =
            (uint64_t)(link.array == NONE ? placed_image : replayer->at[link.array]) + link.offset;
        memcpy(replayer->image + link.at, &address, sizeof address);
    }
}

void replayer_prepare(Replayer *replayer) {
    const Pipeline *pipeline = replayer->pipeline;
    const Event *events = pipeline->program->recording.events;
    uint64_t key = hash_bytes(HASH_START, replayer->at, sizeof replayer->at);
    for (int i = 0; i < pipeline->numbers.count; i++) {
        const Number *number = &LIST_AT(&pipeline->numbers, Number, i);
        if (!number->is_parameter)
            key = hash_bytes(key, replayer->image + number->at, number->type.bytes);
    }
    char *placed = NULL;
    for (int i = 0; i < replayer->placed_structures.count; i++)
        if (LIST_AT(&replayer->placed_structures, PlacedStructures, i).key == key)
            placed = LIST_AT(&replayer->placed_structures, PlacedStructures, i).image;
    if (placed || !pipeline->structures.count) {
        relink(replayer, placed);
        return;
    }
    placed = replayer->machine->allocate(pipeline->image_bytes);
    LIST_ADD(&replayer->placed_structures, PlacedStructures) = (PlacedStructures){key, placed};
    relink(replayer, placed);
    replayer->machine->copy(placed, replayer->image, pipeline->image_bytes);
    for (int i = 0; i < pipeline->structures.count; i++) {
        const Structure structure = LIST_AT(&pipeline->structures, Structure, i);
        const char *symbol = events[structure.allocation].symbol;
        void *variable = *symbol ? replayer->module->variable(replayer->module, symbol) : NULL;
        if (variable)
            replayer->machine->copy(variable, replayer->image + structure.at, structure.bytes);
    }
}

// Counters and partial sums, which the host had cleared.
static void clear_workspace(const Replayer *replayer) {
    const Pipeline *pipeline = replayer->pipeline;
    for (int i = 0; i < pipeline->array_count; i++) {
        const Array *array = &pipeline->arrays[i];
        bool is_operand = i == pipeline->output;
        for (int j = 0; j < pipeline->input_count; j++)
            is_operand |= pipeline->inputs[j] == i;
        if (!is_operand && array->is_zero && array->is_changed)
            replayer->module->set(replayer->at[i], 0, array->bytes);
    }
}

bool replayer_run(Replayer *replayer, Reason *why) {
    const Pipeline *pipeline = replayer->pipeline;
    replayer_prepare(replayer);
    clear_workspace(replayer);
    for (int i = 0; i < pipeline->steps.count; i++) {
        const Step *step = pipeline_step(pipeline, i);
        Event launch = pipeline->program->recording.events[step->launch];
        if (replayer->grid.x) {
            launch.grid_x = replayer->grid.x;
            launch.grid_y = replayer->grid.y;
            launch.grid_z = replayer->grid.z;
        }
        size_t at[PARAMETER_LIMIT];
        void *parameters[PARAMETER_LIMIT] = {0};
        for (int count = step_parameters(pipeline, step, at); count--;)
            parameters[count] = replayer->image + at[count];
        if (!replayer->module->launch(replayer->module, &launch, parameters, why))
            return false;
    }
    return true;
}
