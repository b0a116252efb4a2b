// Makes a pipeline by following the pointers of recorded launches.
#include "tool/program/pipeline.h"

#include "tool/base/watch.h"
#include "tool/user/values.h"

#include <stdlib.h>

#define DEPTH_LIMIT 3
// Beside three arrays, one so small holds sizes or scales.
#define SETTING_BYTES 32

// Where a pointer was found.
typedef struct {
    int step, parameter, depth;
    const Field *field; // NULL if its type is unknown
    size_t at;          // in the image
    size_t slot;        // the same for this pointer in every launch of the kernel
    bool in_variable;
    char name[64];
} Site;

typedef struct {
    Pipeline *pipeline;
    const Recording *recording;
    size_t capacity;
    int main_arrays;
    // For each array: who last pointed to it, and the lowest address that any did.
    struct {
        int step;
        size_t slot;
        uint64_t lowest;
    } uses[ARRAY_LIMIT];
} Builder;

// Adds bytes that are written in hexadecimal, and gives their place.
static size_t add_to_image(Builder *builder, const char *hex) {
    Pipeline *pipeline = builder->pipeline;
    const size_t at = pipeline->image_bytes;
    pipeline->image_bytes += ROUND_UP(read_hex(hex, NULL), IMAGE_ALIGNMENT);
    if (pipeline->image_bytes >= builder->capacity) {
        uint8_t *larger = allocate(builder->capacity = 2 * pipeline->image_bytes + 1);
        if (at)
            memcpy(larger, pipeline->image, at);
        free(pipeline->image);
        pipeline->image = larger;
    }
    read_hex(hex, pipeline->image + at);
    return at;
}

static uint64_t word_at(const Pipeline *pipeline, size_t at) {
    uint64_t word;
    memcpy(&word, pipeline->image + at, sizeof word);
    return word;
}

static int allocation_at(const Builder *builder, const Site *site, uint64_t address) {
    return recording_allocation(builder->recording,
                                pipeline_step(builder->pipeline, site->step)->launch, address);
}

static void note_stray(const Builder *builder, const Site *site, uint64_t address) {
    Stray *stray = &builder->pipeline->stray;
    if (stray->address)
        return;
    *stray = (Stray){.launch = pipeline_step(builder->pipeline, site->step)->launch,
                     .address = address,
                     .is_nested = site->depth > 0};
    TEXT_SET(stray->name, "%s", site->name);
}

// The array that the same pointer led to in an earlier launch, else one that an earlier kernel had.
static int known_array(const Builder *builder, const Site *site, int allocation, uint64_t address) {
    const Pipeline *pipeline = builder->pipeline;
    const Signature *kernel = pipeline_step(pipeline, site->step)->kernel;
    int found = NONE;
    for (int i = 0; i < pipeline->array_count; i++) {
        const bool same_allocation = array_allocation(&pipeline->arrays[i]) == allocation;
        if (builder->uses[i].step == site->step)
            continue;
        if (pipeline_step(pipeline, builder->uses[i].step)->kernel == kernel &&
            builder->uses[i].slot == site->slot && (same_allocation || allocation == NONE))
            return i;
        if (same_allocation && (found == NONE || builder->uses[i].lowest == address))
            found = i;
    }
    return found;
}

// NONE if there is no room, or no such array. Its piece is the whole allocation for now.
static int array_for(Builder *builder, const Site *site, int allocation, uint64_t address) {
    Pipeline *pipeline = builder->pipeline;
    int index = known_array(builder, site, allocation, address);
    if (index == NONE && (allocation == NONE || pipeline->array_count == ARRAY_LIMIT))
        return NONE;
    if (index == NONE) {
        const Event *made = &builder->recording->events[allocation];
        Array *array = &pipeline->arrays[index = pipeline->array_count++];
        *array = (Array){.step = site->step, .parameter = site->parameter, .is_const = true};
        TEXT_SET(array->name, "%s", site->name);
        LIST_ADD(&array->pieces, Piece) = (Piece){allocation, made->to, allocation_bytes(made)};
        builder->uses[index].lowest = address;
    }
    Array *array = &pipeline->arrays[index];
    if (site->field && array->type.kind == VALUE_OTHER) {
        array->type = site->field->leaf;
        array->row_bytes = (size_t)site->field->row_length * array->type.bytes;
    }
    array->is_const &= site->field && site->field->points_to_const && !site->field->has_row_table;
    array->is_fixed |= site->in_variable;
    if (site->step == pipeline->main && !array->position) {
        array->position = ++builder->main_arrays;
        TEXT_SET(array->name, "%s", site->name);
    }
    builder->uses[index].step = site->step;
    builder->uses[index].slot = site->slot;
    if (allocation != NONE)
        builder->uses[index].lowest = MIN(builder->uses[index].lowest, address);
    return index;
}

static Structure add_structure(Builder *builder, int allocation, const Event *state) {
    const Structure structure = {allocation, add_to_image(builder, state->bytes),
                                 read_hex(state->bytes, NULL)};
    return LIST_ADD(&builder->pipeline->structures, Structure) = structure;
}

static void follow_table(Builder *builder, Site site, size_t bytes) {
    Pipeline *pipeline = builder->pipeline;
    const uint64_t first = word_at(pipeline, site.at);
    const int index = array_for(builder, &site, allocation_at(builder, &site, first), first);
    for (size_t at = site.at; at + sizeof first <= site.at + bytes; at += sizeof first) {
        const uint64_t row = word_at(pipeline, at);
        const int allocation = allocation_at(builder, &site, row);
        if (allocation == NONE || index == NONE) {
            if (at == site.at)
                note_stray(builder, &site, row);
            return;
        }
        Array *array = &pipeline->arrays[index];
        const Event *made = &builder->recording->events[allocation];
        if (array_offset(builder->recording, array, allocation, row) == NONE)
            LIST_ADD(&array->pieces, Piece) = (Piece){allocation, made->to, allocation_bytes(made)};
        if (at == site.at + sizeof first)
            array->row_bytes = array->pieces.count > 1 ? allocation_bytes(made) : row - first;
        LIST_ADD(&pipeline->links, Link) = (Link){at, index, (int64_t)row};
    }
}

// Tables that share an allocation end where the next begins.
static size_t table_bytes(const Builder *builder, const Site *site, uint64_t address, size_t room) {
    const char *parameters =
        builder->recording->events[pipeline_step(builder->pipeline, site->step)->launch].bytes;
    for (uint64_t word = 0; next_word(&parameters, &word);)
        if (word > address)
            room = MIN(room, word - address);
    return room;
}

static bool holds_pointers(const Builder *builder, const Site *site, const Event *state) {
    const Signature *kernel = pipeline_step(builder->pipeline, site->step)->kernel;
    uint64_t *words = allocate(read_hex(state->bytes, NULL) + 1);
    const size_t count = read_hex(state->bytes, words) / sizeof *words;
    bool holds = false;
    for (size_t i = 0; i < count && !holds; i++)
        holds = allocation_at(builder, site, words[i]) != NONE;
    free(words);
    for (int i = 0; i < kernel->pointee_count && !site->depth; i++)
        holds |= kernel->pointees[i].parameter == site->parameter && kernel->pointees[i].is_pointer;
    return holds;
}

static bool is_setting(const Builder *builder, const Site *site, int allocation) {
    const Signature *kernel = pipeline_step(builder->pipeline, site->step)->kernel;
    int pointers = 0;
    for (int i = 0; i < kernel->field_count; i++)
        pointers += kernel->fields[i].is_pointer;
    return pointers > OPERAND_COUNT &&
           allocation_bytes(&builder->recording->events[allocation]) <= SETTING_BYTES &&
           !launch_changes(builder->recording, pipeline_step(builder->pipeline, site->step)->launch,
                           allocation);
}

static void scan(Builder *builder, Site site, size_t bytes, const Field *fields, int field_count);

static void add_number(const Builder *builder, const Site *site, ValueType type, const char *name) {
    Pipeline *pipeline = builder->pipeline;
    if (type.kind == VALUE_OTHER || (type.kind == VALUE_REAL && type.type == TYPE_COUNT) ||
        type.bytes > (int)sizeof(double))
        return;
    double aligned = 0;
    memcpy(&aligned, pipeline->image + site->at, type.bytes);
    Number *number = &LIST_ADD(&pipeline->numbers, Number);
    *number = (Number){"", site->at, type, value_load(type, &aligned, 0), site->step, !site->depth};
    TEXT_SET(number->name, "%s", name);
}

// Of an array of sizes or scales.
static void add_numbers(const Builder *builder, Site site, size_t bytes, ValueType type) {
    for (const size_t end = site.at + bytes; type.bytes && site.at + type.bytes <= end;
         site.at += type.bytes)
        add_number(builder, &site, type, site.name);
}

// NOLINTNEXTLINE(misc-no-recursion): to DEPTH_LIMIT
static void follow_structure(Builder *builder, Site site, int allocation, const Event *state) {
    const Signature *kernel = pipeline_step(builder->pipeline, site.step)->kernel;
    const bool has_pointers = holds_pointers(builder, &site, state);
    const size_t skipped = word_at(builder->pipeline, site.at) - state->to;
    const Structure structure = add_structure(builder, allocation, state);
    LIST_ADD(&builder->pipeline->links, Link) =
        (Link){site.at, NONE, (int64_t)(structure.at + skipped)};
    site.at = structure.at + skipped;
    site.slot *= 1021;
    site.depth++;
    if (site.field && site.field->has_row_table)
        follow_table(builder, site,
                     table_bytes(builder, &site, state->to + skipped, structure.bytes - skipped));
    else if (has_pointers || !site.field)
        scan(builder, site, structure.bytes - skipped, kernel->pointees,
             site.depth == 1 ? kernel->pointee_count : 0);
    else
        add_numbers(builder, site, structure.bytes - skipped, site.field->leaf);
}

// NOLINTNEXTLINE(misc-no-recursion): to DEPTH_LIMIT
static void follow(Builder *builder, Site site) {
    Pipeline *pipeline = builder->pipeline;
    const uint64_t address = word_at(pipeline, site.at);
    const int allocation = allocation_at(builder, &site, address);
    const int launch = pipeline_step(pipeline, site.step)->launch;
    const Event *state =
        allocation == NONE ? NULL : launch_state(builder->recording, launch, allocation);
    const bool is_table = site.field && site.field->has_row_table;
    if (state && *state->bytes && site.depth < DEPTH_LIMIT &&
        (is_table || holds_pointers(builder, &site, state) ||
         is_setting(builder, &site, allocation))) {
        follow_structure(builder, site, allocation, state);
        return;
    }
    if (allocation == NONE && !site.field)
        return;
    // The recorder keeps a large table only if it points into the GPU's memory.
    site.depth += is_table && state;
    const int array = is_table ? NONE : array_for(builder, &site, allocation, address);
    if (array != NONE)
        LIST_ADD(&pipeline->links, Link) = (Link){site.at, array, (int64_t)address};
    else if (allocation == NONE || (is_table && state))
        note_stray(builder, &site, address);
}

// Takes the numbers and follows the pointers of a parameter or a struct. A word that no field
// describes may be a pointer too, as in a tensor map.
// NOLINTNEXTLINE(misc-no-recursion): to DEPTH_LIMIT
static void scan(Builder *builder, Site site, size_t bytes, const Field *fields, int field_count) {
    for (size_t offset = 0; offset < bytes; offset++) {
        Site member = site;
        member.at += offset;
        member.slot += offset;
        member.field = NULL;
        for (int i = 0; i < field_count; i++)
            if (fields[i].parameter == site.parameter && (size_t)fields[i].offset == offset)
                member.field = &fields[i];
        if (member.field && *member.field->name)
            TEXT_SET(member.name, "%s", member.field->name);
        if (member.field && !member.field->is_pointer && member.field->scalar.kind != VALUE_OTHER) {
            add_number(builder, &member, member.field->scalar, member.name);
        } else if (offset % sizeof(uint64_t) == 0 && offset + sizeof(uint64_t) <= bytes) {
            member.field = member.field && member.field->is_pointer ? member.field : NULL;
            follow(builder, member);
        }
    }
}

// The last launch of its kind before the program first takes a result.
static int taken_launch(const Recording *recording, int first) {
    int taken = first;
    for (int i = first; i < recording->count && !is_download(recording, i); i++)
        if (launches_are_alike(&recording->events[i], &recording->events[first]))
            taken = i;
    return taken;
}

static void add_step(Builder *builder, int first) {
    Pipeline *pipeline = builder->pipeline;
    const Step step = {first, taken_launch(builder->recording, first),
                       program_kernel(pipeline->program, first), pipeline->image_bytes};
    LIST_ADD(&pipeline->steps, Step) = step;
    const char *text = builder->recording->events[first].bytes;
    size_t at[PARAMETER_LIMIT], sizes[PARAMETER_LIMIT];
    int count = 0;
    for (; *text && count < PARAMETER_LIMIT; count++) {
        at[count] = add_to_image(builder, text);
        sizes[count] = read_parameter(&text, NULL);
    }
    for (int i = 0; i < count; i++) {
        Site site = {pipeline->steps.count - 1, i, .at = at[i], .slot = (size_t)(i + 1) << 16};
        TEXT_SET(site.name, "parameter %d", i + 1);
        scan(builder, site, sizes[i], step.kernel->fields, step.kernel->field_count);
    }
}

// Large ones count as arrays only where the parameters lead to too few.
static void add_variables(Builder *builder) {
    Pipeline *pipeline = builder->pipeline;
    const Compiled *compiled = pipeline->program->compiled;
    const bool lacks_arrays = pipeline->array_count < OPERAND_COUNT;
    const int launch = pipeline_step(pipeline, pipeline->main)->launch;
    for (int i = 0; i < builder->recording->count; i++) {
        const Event *made = &builder->recording->events[i];
        if (made->kind != EVENT_ALLOCATE || !*made->symbol)
            continue;
        Field field = {.is_pointer = true};
        Site site = {pipeline->main, NONE, 1, &field, .slot = i, .in_variable = true};
        for (int j = 0; j < compiled->variable_count; j++)
            if (!strcmp(compiled->variables[j].symbol, made->symbol)) {
                field.leaf = compiled->variables[j].scalar;
                TEXT_SET(site.name, "%s", compiled->variables[j].name);
            }
        const Event *state = launch_state(builder->recording, launch, i);
        const bool has_contents = state && *state->bytes;
        const bool has_pointers = has_contents && holds_pointers(builder, &site, state);
        if (lacks_arrays && !has_pointers && made->width >= 4 * (size_t)field.leaf.bytes) {
            bool is_left = is_for_other_kernels(pipeline, made->symbol);
            for (int j = 0; j < pipeline->array_count; j++)
                is_left |= array_allocation(&pipeline->arrays[j]) == i;
            const int index = is_left ? NONE : array_for(builder, &site, i, made->to);
            if (index != NONE)
                pipeline->arrays[index].symbol = made->symbol;
        } else if (has_contents) {
            site.at = add_structure(builder, i, state).at;
            if (has_pointers && made->width == sizeof(uint64_t))
                follow(builder, site);
            else if (has_pointers)
                scan(builder, site, made->width, NULL, 0);
            else if (made->width <= SETTING_BYTES)
                add_numbers(builder, site, made->width, field.leaf);
        }
    }
}

// Arrays that share an allocation end where the next begins.
static void bound_arrays(const Builder *builder) {
    Pipeline *pipeline = builder->pipeline;
    for (int i = 0; i < pipeline->array_count; i++) {
        Array *array = &pipeline->arrays[i];
        Piece *piece = array->pieces.items;
        const uint64_t own = builder->uses[i].lowest;
        uint64_t start = piece->address, end = start + piece->bytes;
        for (int other = 0; other < pipeline->array_count; other++) {
            const uint64_t theirs = builder->uses[other].lowest;
            if (array_allocation(&pipeline->arrays[other]) != piece->allocation || theirs == own)
                continue;
            start = theirs < own ? own : start;
            end = theirs > own ? MIN(end, theirs) : end;
        }
        *piece = (Piece){piece->allocation, start, end - start};
        array->lead = own - start;
        for (int j = 0; j < array->pieces.count; j++)
            array->bytes += piece[j].bytes;
    }
    for (int i = 0; i < pipeline->links.count; i++) {
        Link *link = &LIST_AT(&pipeline->links, Link, i);
        const Array *array = link->array == NONE ? NULL : &pipeline->arrays[link->array];
        if (array && array->pieces.count > 1)
            link->offset = array_offset(builder->recording, array, pipeline_last_launch(pipeline),
                                        link->offset);
        else if (array)
            link->offset = (int64_t)((uint64_t)link->offset - array_address(array, 0));
    }
}

Pipeline pipeline_create(const Program *program, const int *launches, int count, int main) {
    Pipeline pipeline = {.program = program, .main = main};
    Builder builder = {.pipeline = &pipeline, .recording = &program->recording};
    add_to_image(&builder, "");
    for (int i = 0; i < count; i++)
        add_step(&builder, launches[i]);
    add_variables(&builder);
    bound_arrays(&builder);
    pipeline_assign_roles(&pipeline);
    return pipeline;
}
