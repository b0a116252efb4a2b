// Where it can, the runner points the kernel at the operands that it is given. An operand that is a
// __device__ variable, shares its array or its lines, or has a type of the program's own is staged
// instead: it is copied in before a call that is to be checked, and out again after it.
#include "tool/program/runner.h"

#include "tool/base/watch.h"
#include "tool/user/values.h"

#include <stdlib.h>

#define STAGING_MARGIN ((size_t)16 << 20)

typedef struct {
    Runner runner;
    Replayer replayer;
    Conclusion conclusion;
    Problem problem;
    bool staged[OPERAND_COUNT];
} PipelineRunner;

static bool is_staged(const Pipeline *pipeline, const Reading *reading, Operand operand) {
    const int index = reading->places[operand].array;
    const Array *array = &pipeline->arrays[index];
    int operands = 0;
    for (Operand other = 0; other < OPERAND_COUNT; other++)
        operands += reading->places[other].array == index;
    const Place place = reading->places[operand];
    const bool interleaves = reading->problem.batch > 1 && place.stride && place.stride < place.ld;
    return array->is_fixed || operands > 1 || interleaves ||
           !value_type_serves(array->type, problem_type(&reading->problem, operand));
}

bool runner_stages(const Pipeline *pipeline, const Conclusion *conclusion) {
    bool stages = false;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        stages |= is_staged(pipeline, &conclusion->reading, operand);
    return stages;
}

Problem runner_problem(const Pipeline *pipeline, const Conclusion *conclusion) {
    const Reading *reading = &conclusion->reading;
    Problem problem = reading->problem;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Matrix matrix = reading_matrix(reading, operand);
        Storage *storage = &problem.storage[operand];
        storage->shared = problem.batch > 1 && !matrix.stride;
        if (is_staged(pipeline, reading, operand))
            continue;
        if (matrix.ld != matrix_line_length(matrix))
            storage->ld = matrix.ld;
        if (problem.batch > 1 && matrix.stride != matrix.ld * matrix_lines(matrix))
            storage->stride = matrix.stride;
    }
    return problem;
}

static void point_at(PipelineRunner *self, Operands operands) {
    const Reading *reading = &self->conclusion.reading;
    Replayer *replayer = &self->replayer;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Place place = reading->places[operand];
        if (!self->staged[operand])
            replayer->at[place.array] =
                (char *)operands.at[operand] -
                place.start * replayer->pipeline->arrays[place.array].type.bytes;
    }
    if (reading->addend != NONE)
        replayer->at[reading->addend] = replayer->at[reading->places[OPERAND_C].array];
    if (reading->bias != NONE)
        replayer->at[reading->bias] = operands.bias;
    if (self->problem.op == OP_GEMM) {
        replayer_set_scale(replayer, self->conclusion.behaviour.alpha, operands.alpha);
        replayer_set_scale(replayer, self->conclusion.behaviour.beta, operands.beta);
    }
}

static bool launch(Runner *runner, Operands operands, Reason *why) {
    PipelineRunner *self = (PipelineRunner *)runner;
    point_at(self, operands);
    return replayer_run(&self->replayer, why);
}

// A C that is narrower than ours holds only the low bits of each sum. They are put under the high
// bits of the right one, so that they alone are judged.
static void restore_high_bits(const PipelineRunner *self, Operands operands, int32_t *results,
                              const int32_t *old, int bytes) {
    Problem scaled = self->problem, *problem = &scaled;
    scaled.alpha = operands.alpha;
    scaled.beta = operands.beta;
    const ValueType types[] = {value_type_of(problem->type), value_type_of(problem->type)};
    const uint32_t low = (1U << 8 * bytes) - 1;
    void *inputs[2];
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        inputs[operand] = allocate(problem_bytes(problem, operand));
        self->replayer.machine->copy(inputs[operand], operands.at[operand],
                                     problem_bytes(problem, operand));
    }
#pragma omp parallel for
    for (int64_t i = 0; i < problem_elements(problem, OPERAND_C); i++) {
        const Position at = matrix_position(problem_matrix(problem, OPERAND_C), i);
        const uint32_t sum = wrapped_result(problem, types, inputs, at, old[i]);
        // What was left as it was must still look unwritten.
        const bool is_untouched = !((results[i] ^ old[i]) & low) && ((results[i] ^ sum) & low);
        results[i] = is_untouched ? old[i] : (int32_t)((sum & ~low) | (results[i] & low));
    }
    free(inputs[0]);
    free(inputs[1]);
}

static void convert(ValueType to_type, void *to, int64_t to_index, ValueType from_type,
                    const void *from, int64_t from_index) {
    if (to_type.kind == VALUE_INTEGER && from_type.kind == VALUE_INTEGER)
        memcpy((char *)to + to_index * to_type.bytes,
               &(int64_t){integer_load(from_type, from, from_index)}, to_type.bytes);
    else if (value_types_equal(to_type, from_type))
        memcpy((char *)to + to_index * to_type.bytes,
               (const char *)from + from_index * to_type.bytes, to_type.bytes);
    else if (to_type.kind == VALUE_INTEGER)
        value_store(to_type, to, to_index,
                    fmax(fmin(value_load(from_type, from, from_index), 0x1p40), -0x1p40));
    else
        value_store(to_type, to, to_index, value_load(from_type, from, from_index));
}

static void stage(const PipelineRunner *self, Operands operands, Operand operand, bool out) {
    const Machine *machine = self->replayer.machine;
    const Reading *reading = &self->conclusion.reading;
    const Array *array = &self->replayer.pipeline->arrays[reading->places[operand].array];
    const ValueType type = value_type_of(problem_type(&self->problem, operand));
    const Matrix matrix = problem_matrix(&self->problem, operand);
    const size_t bytes = problem_bytes(&self->problem, operand);
    char *staging = self->replayer.at[reading->places[operand].array];
    void *theirs = allocate(array->bytes), *ours = allocate(bytes), *old = allocate(bytes);
    machine->copy(theirs, staging, array->bytes);
    machine->copy(ours, operands.at[operand], bytes);
    memcpy(old, ours, bytes);
    for (int64_t i = 0; i < problem_span(&self->problem, operand); i++) {
        const int64_t index = reading_index(reading, operand, matrix_position(matrix, i));
        if (out)
            convert(type, ours, i, array->type, theirs, index);
        else
            convert(array->type, theirs, index, type, ours, i);
    }
    if (out && operand == OPERAND_C && array->type.kind == VALUE_INTEGER &&
        array->type.bytes < type.bytes)
        restore_high_bits(self, operands, ours, old, array->type.bytes);
    if (out)
        machine->copy(operands.at[operand], ours, bytes);
    else
        machine->copy(staging, theirs, array->bytes);
    free(theirs);
    free(ours);
    free(old);
}

static void arrange(Runner *runner, Operands operands, bool undo) {
    PipelineRunner *self = (PipelineRunner *)runner;
    const Place *places = self->conclusion.reading.places;
    // The host has set C, so a beta of 0 meets no NaN.
    if (!undo && self->conclusion.behaviour.spreads_nan && operands.beta == 0) {
        const Matrix c = problem_matrix(&self->problem, OPERAND_C);
        const int size = type_bytes(self->problem.out);
        const bool dense = problem_is_dense(&self->problem, OPERAND_C);
        for (int64_t line = 0; line < (dense ? 1 : self->problem.batch * matrix_lines(c)); line++)
            self->replayer.module->set(
                (char *)operands.at[OPERAND_C] +
                    (line / matrix_lines(c) * c.stride + line % matrix_lines(c) * c.ld) * size,
                0,
                dense ? problem_bytes(&self->problem, OPERAND_C)
                      : (size_t)matrix_line_length(c) * size);
    }
    // C goes first, since an input may take its place. Such an input does not come out again.
    for (int operand = OPERAND_C; operand >= 0; operand--) {
        const bool is_overwritten = operand != OPERAND_C &&
                                    places[operand].array == places[OPERAND_C].array &&
                                    places[operand].start == places[OPERAND_C].start;
        if (self->staged[operand] && !(undo && is_overwritten))
            stage(self, operands, operand, undo);
    }
}

static void destroy(Runner *runner) {
    PipelineRunner *self = (PipelineRunner *)runner;
    replayer_close(&self->replayer);
    self->replayer.module->destroy(self->replayer.module);
    free(self);
}

Runner *pipeline_runner(const Pipeline *pipeline, const Conclusion *conclusion, Module *module,
                        const Workbench *bench) {
    PipelineRunner *self = allocate(sizeof *self);
    *self = (PipelineRunner){.runner = {.launch = launch, .arrange = arrange, .destroy = destroy},
                             .replayer = replayer_open(pipeline, bench->machine, module),
                             .conclusion = *conclusion,
                             .problem = bench->request.problem};
    self->runner.keeps_operands = runner_stages(pipeline, conclusion);
    bool is_given[ARRAY_LIMIT] = {0};
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        self->staged[operand] = is_staged(pipeline, &conclusion->reading, operand);
        is_given[conclusion->reading.places[operand].array] = !self->staged[operand];
    }
    for (int i = 0; i < pipeline->array_count; i++)
        if (!is_given[i] && i != conclusion->reading.addend && i != conclusion->reading.bias)
            replayer_allocate(&self->replayer, i, pipeline->arrays[i].bytes, STAGING_MARGIN);
    replayer_resize(&self->replayer, &conclusion->resizing);
    for (int set = 0; set < bench->set_count && pipeline->structures.count; set++) {
        point_at(self, bench->sets[set]);
        replayer_prepare(&self->replayer);
    }
    return &self->runner;
}

void pipeline_runner_cut_short(Runner *runner, int barriers) {
    Replayer *replayer = &((PipelineRunner *)runner)->replayer;
    void *counter = replayer->module->variable(replayer->module, "gemmbench_barriers_left");
    replayer->grid = (Dim){1, 1, 1};
    barriers++;
    if (counter)
        replayer->machine->copy(counter, &barriers, sizeof barriers);
}
