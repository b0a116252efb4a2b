#include "tool/program/probe.h"

#include "tool/base/watch.h"
#include "tool/program/clues.h"
#include "tool/program/source.h"
#include "tool/user/values.h"

#include <stdlib.h>
#include <unistd.h>

enum { SAMPLES = 64, FIRST_SAMPLES = 8, CHOICES = 4 };
#define LARGEST_TERM 9
#define NARROWEST_MARGIN 0x1p20
#define WIDEST_MARGIN 0x1p28

static int choice(int array, int64_t index) {
    return (int)(scramble(((uint64_t)array << 48) + (uint64_t)index) % CHOICES);
}

static double value_of(ValueType type, int choice) {
    const bool is_unsigned = type.kind == VALUE_INTEGER && !type.is_signed;
    return is_unsigned ? choice : (double[CHOICES]){-2, -1, 1, 2}[choice];
}

static double probe_input(const Pipeline *pipeline, int array, int64_t index) {
    return value_of(pipeline->arrays[array].type, choice(array, index));
}

static void fill_randomly(const Replayer *replayer, int index, int sign) {
    const Array *array = &replayer->pipeline->arrays[index];
    const int size = array->type.bytes;
    double encoded[CHOICES];
    for (int i = 0; i < CHOICES; i++)
        value_store(array->type, &encoded[i], 0, sign * value_of(array->type, i));
    char *values = allocate(array->bytes);
    const int64_t count = array_elements(array);
#pragma omp parallel for if (count > 1 << 20)
    for (int64_t i = 0; i < count; i++)
        memcpy(values + i * size, &encoded[choice(index, i)], size);
    replayer->machine->copy(replayer->at[index], values, array->bytes);
    free(values);
}

static void fill_constant(const Replayer *replayer, int index, double value) {
    const Array *array = &replayer->pipeline->arrays[index];
    if (value == 0) {
        replayer->module->set(replayer->at[index], 0, array->bytes);
        return;
    }
    char *values = allocate(array->bytes + sizeof(double));
    value_store(array->type, values, 0, value);
    for (size_t filled = array->type.bytes; filled < array->bytes; filled *= 2)
        memcpy(values + filled, values, MIN(filled, array->bytes - filled));
    replayer->machine->copy(replayer->at[index], values, array->bytes);
    free(values);
}

// With fewer than two inputs, the output's array may hold the rest.
static bool output_holds_input(const Pipeline *pipeline) {
    return pipeline->input_count < 2;
}

// False if it is refused. `old` is what the output holds before it.
static bool run(Probe *probe, double old, void *result) {
    Replayer *replayer = &probe->replayer;
    const Pipeline *pipeline = replayer->pipeline;
    if (output_holds_input(pipeline))
        fill_randomly(replayer, pipeline->output, 1);
    else
        fill_constant(replayer, pipeline->output, old);
    Reason why;
    watch_arm(probe->timeout, 1);
    const bool launched = replayer_run(replayer, &why);
    if (!replayer->machine->finish(&why))
        _exit(EXIT_FAILURE);
    watch_disarm();
    replayer->machine->copy(result, replayer->at[pipeline->output],
                            pipeline->arrays[pipeline->output].bytes);
    return launched;
}

bool probe_repeat(Probe *probe) {
    return run(probe, 0, probe->result);
}

static const Array *output_of(const Probe *probe) {
    return &probe->replayer.pipeline->arrays[probe->replayer.pipeline->output];
}

// Every element of a small output, and evenly spread ones of a large.
static int64_t sampling_step(const Probe *probe) {
    return array_elements(output_of(probe)) >> 14 | 1;
}

static bool element_is_zero(const char *array, int size, int64_t index) {
    return !memcmp(array + index * size, &(uint64_t){0}, size);
}

int64_t probe_nonzero(const Probe *probe) {
    const Array *output = output_of(probe);
    int64_t count = 0;
    for (int64_t i = 0, elements = array_elements(output); i < elements; i++)
        count += !element_is_zero(probe->result, output->type.bytes, i);
    return count;
}

static void look_for_old_contents(Probe *probe, void *other) {
    const Array *output = output_of(probe);
    const int size = output->type.bytes;
    const double old = size > 1 ? 16384 : 64;
    Behaviour *behaviour = &probe->behaviour;
    double encoded = 0;
    value_store(output->type, &encoded, 0, old);
    run(probe, old, other);
    for (int64_t i = 0, count = array_elements(output); i < count; i++)
        behaviour->written += !element_is_zero(probe->result, size, i) ||
                              memcmp((char *)other + i * size, &encoded, size) != 0;
    double kept = 0, count = 0;
    for (int64_t i = 0; i < array_elements(output); i += sampling_step(probe))
        if (!element_is_zero(probe->result, size, i)) {
            kept += value_load(output->type, other, i) - value_load(output->type, probe->result, i);
            count++;
        }
    behaviour->kept = count && isfinite(kept) ? rint(kept / count / old * 32) / 32 : 0;
    if (behaviour->kept != 0 || output->type.kind == VALUE_INTEGER)
        return;
    run(probe, NAN, other);
    double spread = 0;
    for (int64_t i = 0; i < array_elements(output); i += sampling_step(probe))
        spread +=
            !element_is_zero(probe->result, size, i) && isnan(value_load(output->type, other, i));
    behaviour->spreads_nan = 2 * spread > count;
}

static void look_for_addition(Probe *probe, void *other) {
    const Pipeline *pipeline = probe->replayer.pipeline;
    const Array *output = output_of(probe);
    double largest = 0, least_alone = INFINITY, most_alone = -INFINITY;
    fill_constant(&probe->replayer, pipeline->inputs[1], 0);
    run(probe, 0, other);
    fill_randomly(&probe->replayer, pipeline->inputs[1], 1);
    for (int64_t i = 0; i < array_elements(output); i += sampling_step(probe)) {
        const double alone = value_load(output->type, other, i);
        largest = fmax(largest, fabs(value_load(output->type, probe->result, i)));
        if (alone != 0) {
            least_alone = fmin(least_alone, alone);
            most_alone = fmax(most_alone, alone);
        }
    }
    probe->behaviour.stays_small = largest <= LARGEST_TERM;
    probe->behaviour.adds = least_alone < most_alone && probe->behaviour.stays_small;
}

static void look_for_oddness(Probe *probe, void *other) {
    const int input = probe->replayer.pipeline->inputs[0];
    const Array *output = output_of(probe);
    fill_randomly(&probe->replayer, input, -1);
    run(probe, 0, other);
    fill_randomly(&probe->replayer, input, 1);
    int64_t balance = 0;
    for (int64_t i = 0; i < array_elements(output); i += sampling_step(probe)) {
        const double value = value_load(output->type, probe->result, i),
                     negated = value_load(output->type, other, i);
        if (value != 0 || negated != 0)
            balance += value == -negated ? 1 : -1;
    }
    probe->behaviour.is_odd = balance >= 0;
}

static const Number *number_at(const Pipeline *pipeline, int index) {
    return &LIST_AT(&pipeline->numbers, Number, index);
}

Behaviour behaviour_by_names(const Pipeline *pipeline) {
    Behaviour behaviour = {.alpha = NONE, .beta = NONE};
    for (int i = pipeline->numbers.count - 1; i >= 0; i--) {
        if (mentions(number_at(pipeline, i)->name, TOPIC_ALPHA))
            behaviour.alpha = i;
        if (mentions(number_at(pipeline, i)->name, TOPIC_BETA))
            behaviour.beta = i;
    }
    return behaviour;
}

static int next_real(const Pipeline *pipeline, int after) {
    while (++after < pipeline->numbers.count)
        if (number_at(pipeline, after)->type.kind == VALUE_REAL)
            return after;
    return NONE;
}

// Where no name says so, the first real number is alpha if the result doubles with it.
static void look_for_scales(Probe *probe, void *other) {
    const Pipeline *pipeline = probe->replayer.pipeline;
    const Array *output = output_of(probe);
    const int first = next_real(pipeline, NONE);
    if (probe->behaviour.alpha != NONE || first == NONE || first == probe->behaviour.beta)
        return;
    replayer_set_scale(&probe->replayer, first, 1);
    run(probe, 0, probe->result);
    replayer_set_scale(&probe->replayer, first, 2);
    run(probe, 0, other);
    bool doubles = true;
    for (int64_t i = 0; i < array_elements(output); i += sampling_step(probe))
        doubles &=
            value_load(output->type, other, i) == 2 * value_load(output->type, probe->result, i);
    replayer_set_scale(&probe->replayer, first, number_at(pipeline, first)->value);
    if (doubles)
        probe->behaviour.alpha = first;
    if (doubles && probe->behaviour.beta == NONE)
        probe->behaviour.beta = next_real(pipeline, first);
}

// Any size may be taken for any other.
static size_t margin_for(const Pipeline *pipeline, const Array *array) {
    const SizeSet sizes = number_clues(pipeline).sizes;
    double reach = NARROWEST_MARGIN;
    for (int i = 0; i < pipeline->array_count; i++)
        reach = fmax(reach, 4.0 * (double)pipeline->arrays[i].bytes);
    for (int i = 0; i < sizes.count; i++)
        reach = fmax(reach, 2.0 * pow((double)sizes.values[i], 2) * array->type.bytes);
    return ROUND_UP((size_t)fmin(reach, WIDEST_MARGIN), 256);
}

Probe probe_open(const Pipeline *pipeline, const Machine *machine, Module *module, double timeout) {
    const size_t output_bytes = pipeline->arrays[pipeline->output].bytes;
    Probe probe = {replayer_open(pipeline, machine, module), behaviour_by_names(pipeline), timeout,
                   allocate(output_bytes)};
    for (int i = 0; i < pipeline->array_count; i++)
        replayer_allocate(&probe.replayer, i, pipeline->arrays[i].bytes,
                          margin_for(pipeline, &pipeline->arrays[i]));
    for (int i = 0; i < pipeline->input_count; i++)
        fill_randomly(&probe.replayer, pipeline->inputs[i], 1);
    void *other = allocate(output_bytes);
    look_for_scales(&probe, other);
    replayer_set_scale(&probe.replayer, probe.behaviour.alpha, 1);
    probe.behaviour.ran = probe_repeat(&probe);
    if (probe.behaviour.ran && !output_holds_input(pipeline))
        look_for_old_contents(&probe, other);
    if (probe.behaviour.ran && pipeline->input_count == 2)
        look_for_addition(&probe, other);
    if (probe.behaviour.ran && pipeline->input_count == 2 &&
        mentions(pipeline->program->source, TOPIC_NONLINEAR))
        look_for_oddness(&probe, other);
    free(other);
    return probe;
}

void probe_close(Probe *probe) {
    replayer_close(&probe->replayer);
    free(probe->result);
}

static double expected_value(const Probe *probe, const Reading *reading, Position at) {
    const Pipeline *pipeline = probe->replayer.pipeline;
    const int a = reading->places[OPERAND_A].array, b = reading->places[OPERAND_B].array;
    if (reading->problem.op == OP_ADD)
        return probe_input(pipeline, a, reading_index(reading, OPERAND_A, at)) +
               probe_input(pipeline, b, reading_index(reading, OPERAND_B, at));
    const Matrix left = reading_matrix(reading, OPERAND_A),
                 right = reading_matrix(reading, OPERAND_B);
    double sum = 0;
    for (int64_t k = 0; k < reading->problem.k; k++)
        sum +=
            probe_input(pipeline, a,
                        reading->places[OPERAND_A].start + matrix_index(left, at.item, at.row, k)) *
            probe_input(pipeline, b,
                        reading->places[OPERAND_B].start +
                            matrix_index(right, at.item, k, at.column));
    if (reading->bias != NONE)
        sum += probe_input(pipeline, reading->bias,
                           reading->problem.column_major ? at.row : at.column);
    if (reading->addend == NONE)
        return reading->problem.epilogue == EPILOGUE_BIAS_RELU ? fmax(sum, 0) : sum;
    const int beta = probe->behaviour.beta;
    return sum + (beta == NONE ? 1 : number_at(pipeline, beta)->value) *
                     probe_input(pipeline, reading->addend, reading_index(reading, OPERAND_C, at));
}

static bool agrees(const Probe *probe, const Reading *reading, Position at) {
    const Array *output = output_of(probe);
    const int64_t index = reading_index(reading, OPERAND_C, at);
    if (index >= array_elements(output))
        return false;
    double encoded = 0;
    value_store(output->type, &encoded, 0, expected_value(probe, reading, at));
    const double expected = value_load(output->type, &encoded, 0);
    // Precision is for the checks to judge.
    const double slack = output->type.kind == VALUE_REAL ? fabs(expected) / 64 + 0.125 : 0;
    return fabs(value_load(output->type, probe->result, index) - expected) <= slack;
}

static Position sample(const Problem *problem, int number) {
    const uint64_t bits = scramble(number);
    // The first rows, which a short grid still reaches, and the corners.
    if (number < FIRST_SAMPLES / 2)
        return (Position){0, MIN(1 + number, problem->m - 1),
                          MIN(FIRST_SAMPLES - number, problem->n - 1)};
    if (number >= SAMPLES - 4)
        return (Position){problem->batch - 1, number & 1 ? problem->m - 1 : 0,
                          number & 2 ? problem->n - 1 : 0};
    return (Position){(int64_t)(scramble(bits) % problem->batch), (int64_t)(bits % problem->m),
                      (int64_t)((bits >> 32) % problem->n)};
}

double probe_agreement(const Probe *probe, const Reading *reading) {
    int agreeing = 0;
    for (int i = 0; i < SAMPLES; i++) {
        agreeing += agrees(probe, reading, sample(&reading->problem, i));
        if (i == FIRST_SAMPLES - 1 && agreeing < 3)
            return 0;
    }
    return (double)agreeing / SAMPLES;
}

static double result_at(const Probe *probe, const Reading *reading, Position at) {
    return value_load(output_of(probe)->type, probe->result, reading_index(reading, OPERAND_C, at));
}

// The line through zero that best gives the result from what the reading says.
typedef struct {
    double slope, correlation;
} Regression;

static Regression regress(const Probe *probe, const Reading *reading) {
    double products = 0, squares = 0, result_squares = 0;
    for (int i = 0; i < SAMPLES && reading->fits; i++) {
        const Position at = sample(&reading->problem, i);
        const double expected = expected_value(probe, reading, at),
                     result = result_at(probe, reading, at);
        products += expected * result;
        squares += expected * expected;
        result_squares += result * result;
    }
    const double correlation = products / sqrt(squares * result_squares);
    return isfinite(correlation) ? (Regression){products / squares, correlation} : (Regression){0};
}

double probe_scale(const Probe *probe, const Reading *reading) {
    const Regression line = regress(probe, reading);
    return line.correlation * line.correlation > 0.9999 ? line.slope : 0;
}

double probe_likeness(const Probe *probe, const Reading *reading) {
    return regress(probe, reading).correlation;
}

bool probe_loses_bits(Probe *probe, const Reading *reading) {
    const Pipeline *pipeline = probe->replayer.pipeline;
    const ValueType in = pipeline->arrays[reading->places[OPERAND_A].array].type,
                    out = output_of(probe)->type;
    if (in.kind != VALUE_INTEGER || out.bytes < 4 || (out.bytes < 8 && in.bytes != 2) ||
        pipeline->input_count != 2 || reading->problem.k > 1 << 14)
        return false;
    // Each sum is exact in a double, and those of 16-bit values fit 32 bits.
    const double large = exp2(MIN(8 * in.bytes - 2, 34)) + 1, small = 5;
    const double expected =
        reading->problem.op == OP_ADD ? large + small : large * small * (double)reading->problem.k;
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        fill_constant(&probe->replayer, reading->places[operand].array, large);
        fill_constant(&probe->replayer, reading->places[1 - operand].array, small);
        if (probe_repeat(probe) && result_at(probe, reading, (Position){0}) != expected)
            return true;
    }
    return false;
}
