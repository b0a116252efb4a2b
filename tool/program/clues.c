#include "tool/program/clues.h"

#include "tool/program/source.h"
#include "tool/user/values.h"

void sizes_add(SizeSet *sizes, int64_t value) {
    if (value > 0 && sizes->count < SIZE_SET_LIMIT && !sizes_have(sizes, value))
        sizes->values[sizes->count++] = value;
}

bool sizes_have(const SizeSet *sizes, int64_t value) {
    for (int i = 0; i < sizes->count; i++)
        if (sizes->values[i] == value)
            return true;
    return false;
}

static void note_rectangle(ArrayClues *clues, const Event *event, uint64_t pitch) {
    clues->width = (int64_t)event->width / clues->element_bytes;
    clues->rows = (int64_t)event->rows;
    clues->pitch = (int64_t)pitch / clues->element_bytes;
}

// An input's copies come before the launch and the output's after it. Those that failed still show
// what was meant.
static void note_copies(const Pipeline *pipeline, int index, ArrayClues *clues) {
    const Recording *recording = &pipeline->program->recording;
    const bool is_output = index == pipeline->output;
    const int from = is_output ? pipeline_first_launch(pipeline) : 0;
    const int to = is_output ? recording->count : pipeline_last_launch(pipeline);
    int64_t furthest = 0, nearest = 0;
    for (int i = from; i < to; i++) {
        const Event *copy = &recording->events[i];
        const int64_t offset = copy->kind != EVENT_COPY
                                   ? NONE
                                   : array_offset(recording, &pipeline->arrays[index], i,
                                                  is_output ? copy->from : copy->to);
        if (offset == NONE)
            continue;
        const uint64_t pitch = is_output ? copy->from_pitch : copy->to_pitch;
        const int64_t end = offset + (int64_t)((copy->rows - 1) * pitch + copy->width);
        furthest = MAX(furthest, end);
        if (!is_output || !nearest)
            nearest = end;
        if (pitch > copy->width && copy->rows > 1 && !copy->error && !clues->pitch_binds &&
            copy->width > (uint64_t)clues->element_bytes) {
            note_rectangle(clues, copy, pitch);
            clues->pitch_binds = true;
        }
    }
    sizes_add(&clues->ends, furthest / clues->element_bytes);
    if (pipeline->steps.count == 1)
        sizes_add(&clues->ends, nearest / clues->element_bytes);
}

ArrayClues array_clues(const Pipeline *pipeline, int index) {
    const Recording *recording = &pipeline->program->recording;
    const Array *array = &pipeline->arrays[index];
    const int bytes = array->type.bytes;
    ArrayClues clues = {.capacity = array_elements(array),
                        .lead = (int64_t)array->lead / bytes,
                        .capacity_in_bytes = (int64_t)array->bytes,
                        .row_length = (int64_t)array->row_bytes / bytes,
                        .element_bytes = bytes};
    sizes_add(&clues.ends, clues.capacity);
    const Event *made = &recording->events[array_allocation(array)];
    clues.is_padded_by_cuda = made->to_pitch != 0;
    if (clues.is_padded_by_cuda)
        note_rectangle(&clues, made, made->to_pitch);
    note_copies(pipeline, index, &clues);

    // Where the host or a kernel filled it, no copy tells how far.
    const Event *state =
        launch_state(recording, pipeline_last_launch(pipeline), array_allocation(array));
    if (state && state[1].kind == EVENT_UNSET && state[1].rows == 1 &&
        state[2].kind != EVENT_UNSET && clues.ends.count == 1 && array->pieces.count == 1)
        sizes_add(&clues.ends, (int64_t)(state[1].to - array_address(array, 0)) / bytes);
    return clues;
}

bool number_is_size(const Pipeline *pipeline, const Number *number) {
    const bool is_tile = mentions(number->name, TOPIC_TILE) &&
                         number->value == (double)pipeline_launch(pipeline)->block_x;
    return !is_tile && number->step == pipeline->main && number->type.kind == VALUE_INTEGER &&
           number->value >= 1 && number->value <= 0x1p40 && !mentions(number->name, TOPIC_ALPHA) &&
           !mentions(number->name, TOPIC_BETA);
}

NumberClues number_clues(const Pipeline *pipeline) {
    NumberClues clues = {0};
    sizes_add(&clues.batches, 1);
    for (int i = 0; i < pipeline->numbers.count && i < NUMBER_LIMIT; i++) {
        const Number *number = &LIST_AT(&pipeline->numbers, Number, i);
        if (!number_is_size(pipeline, number))
            continue;
        const bool leads = mentions(number->name, TOPIC_LEADING_DIMENSION);
        sizes_add(leads ? &clues.leading_dimensions : &clues.sizes, (int64_t)number->value);
        if (!leads)
            sizes_add(&clues.batches, (int64_t)number->value);
        if (!leads && !clues.likeliest_rows && !mentions(number->name, TOPIC_WIDTH))
            clues.likeliest_rows = (int64_t)number->value;
    }
    const Signature *kernel = pipeline_kernel(pipeline);
    for (int i = 0; i < CONSTANT_LIMIT; i++)
        sizes_add(&clues.constants, kernel->constants[i]);
    const Event *launch = pipeline_launch(pipeline);
    sizes_add(&clues.batches, (int64_t)launch->grid_z);
    sizes_add(&clues.batches, (int64_t)launch->grid_y);
    sizes_add(&clues.batches, (int64_t)launch->grid_x);
    sizes_add(&clues.batches, pipeline->steps.count);
    // Nothing may give the batch, if that is the fault.
    const int64_t results =
        pipeline->output == NONE ? 0 : array_elements(&pipeline->arrays[pipeline->output]);
    for (int i = 0; i < clues.sizes.count; i++)
        for (int j = i; j < clues.sizes.count; j++)
            if (results % clues.sizes.values[i] == 0 &&
                results / clues.sizes.values[i] % clues.sizes.values[j] == 0)
                sizes_add(&clues.batches, results / clues.sizes.values[i] / clues.sizes.values[j]);
    return clues;
}

bool pipeline_names_leading_dimensions(const Pipeline *pipeline) {
    return number_clues(pipeline).leading_dimensions.count;
}

bool problem_from_numbers(const Pipeline *pipeline, Problem *problem) {
    const Signature *kernel = pipeline_kernel(pipeline);
    SizeSet sizes = number_clues(pipeline).sizes;
    if (!sizes.count && pipeline->array_count)
        sizes_add(&sizes, (int64_t)sqrt((double)array_elements(pipeline->arrays)));
    *problem = (Problem){.batch = 1, .alpha = 1};
    bool is_typed = false;
    for (int i = 0; i < kernel->field_count && !is_typed; i++)
        is_typed = kernel->fields[i].is_pointer &&
                   nearest_types(kernel->fields[i].leaf, kernel->fields[i].leaf, &problem->type,
                                 &problem->out);
    int best = NONE;
    for (int way = 0; way < sizes.count * sizes.count * sizes.count && sizes.count <= 3; way++) {
        const int64_t m = sizes.values[way / sizes.count / sizes.count],
                      n = sizes.values[way / sizes.count % sizes.count],
                      k = sizes.values[way % sizes.count];
        int score = (m != n) + (n != k) + (k != m);
        if (MAX(m, MAX(n, k)) > SIDE_LIMIT)
            continue;
        for (int i = 0; i < pipeline->array_count; i++) {
            const int64_t count = array_elements(&pipeline->arrays[i]);
            score += 4 * (count == (i == pipeline->output      ? m * n
                                    : i == pipeline->inputs[0] ? m * k
                                                               : k * n));
        }
        if (score > best)
            *problem = (Problem){OP_GEMM, problem->type, problem->out, .m = m,
                                 .n = n,  .k = k,        .batch = 1,   .alpha = 1};
        best = MAX(best, score);
    }
    return is_typed && best != NONE;
}

int64_t whole_root(double square) {
    const double root = rint(sqrt(square));
    return root <= SIDE_LIMIT && fabs(root * root - square) < 1e-9 * square ? (int64_t)root : 0;
}

// The counts of elements that one item of the operand may have.
static SizeSet item_sizes(const ArrayClues *arrays, const Reading *reading, Operand operand) {
    const ArrayClues *clues = &arrays[operand];
    const int64_t batch = reading->problem.batch;
    SizeSet totals = {0}, sizes = {0};
    sizes_add(&totals, clues->width * clues->rows);
    for (int i = 0; i < clues->ends.count; i++)
        sizes_add(&totals, clues->ends.values[i] - reading->places[operand].start);
    for (int i = 0; i < totals.count; i++) {
        if (totals.values[i] % batch == 0)
            sizes_add(&sizes, totals.values[i] / batch);
        if (operand != OPERAND_C)
            sizes_add(&sizes, totals.values[i]);
    }
    return sizes;
}

SizeSet possible_sides(const ArrayClues arrays[OPERAND_COUNT], const NumberClues *numbers,
                       const Reading *reading) {
    const SizeSet of[] = {item_sizes(arrays, reading, 0), item_sizes(arrays, reading, 1),
                          item_sizes(arrays, reading, 2)};
    SizeSet sides = numbers->sizes;
    for (int combination = 0; combination < of[0].count * of[1].count * of[2].count;
         combination++) {
        const double a = (double)of[0].values[combination % of[0].count];
        const int rest = combination / of[0].count;
        const double b = (double)of[1].values[rest % of[1].count];
        const int64_t elements = of[2].values[rest / of[1].count];
        const double c = (double)elements;
        const int64_t m = whole_root(a * c / b), n = whole_root(b * c / a),
                      k = whole_root(a * b / c);
        for (int i = 0; i < 3 && m && n && k; i++)
            sizes_add(&sides, (int64_t[]){m, n, k}[i]);
        // For operands that share an array.
        sizes_add(&sides, whole_root(c));
        sizes_add(&sides, whole_root(c / 3));
        if (reading->problem.op == OP_ADD) {
            sizes_add(&sides, 1);
            sizes_add(&sides, elements);
        }
    }
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const ArrayClues *clues = &arrays[operand];
        sizes_add(&sides, clues->width);
        sizes_add(&sides, clues->rows);
        sizes_add(&sides, clues->pitch);
        sizes_add(&sides, clues->row_length);
        for (int64_t line = 0, i = 0; i < 2; i++)
            if ((line = i ? clues->pitch : clues->row_length) && clues->capacity % line == 0)
                sizes_add(&sides, clues->capacity / line);
    }
    for (int i = 0; i < numbers->constants.count && !numbers->sizes.count; i++)
        sizes_add(&sides, numbers->constants.values[i]);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        for (int i = 0; i < numbers->sizes.count && of[operand].count; i++)
            if (of[operand].values[0] % numbers->sizes.values[i] == 0)
                sizes_add(&sides, of[operand].values[0] / numbers->sizes.values[i]);
    return sides;
}
