// Holds each element of C to its allowance, on the host or on the device.
#pragma once

#include "tool/check/complex_allowance.h"

// All zero is the verdict on no elements.
typedef struct {
    int64_t wrong;
    double worst; // error ratio
    // Sums over the finite elements, in error_unit(): of the squares of the errors, of the right
    // values, and of the errors that a plain in-order sum would leave.
    double squared_error, squared_expected, plain_squared_error;
    int64_t first_wrong; // its c_number()
    double first_got, first_expected;
    int first_part; // which those are of
} Verdict;

PORTABLE void verdict_merge(Verdict *into, const Verdict *part) {
    if (part->wrong && (!into->wrong || part->first_wrong < into->first_wrong)) {
        into->first_wrong = part->first_wrong;
        into->first_got = part->first_got;
        into->first_expected = part->first_expected;
        into->first_part = part->first_part;
    }
    into->wrong += part->wrong;
    into->worst = fmax(into->worst, part->worst);
    into->squared_error += part->squared_error;
    into->squared_expected += part->squared_expected;
    into->plain_squared_error += part->plain_squared_error;
}

// What no longer holds what it was filled with. `first_wrong` is an index from the first element.
typedef struct {
    Verdict elements; // of A or B only
    Verdict gaps;
} Changes;

PORTABLE void changes_merge(Changes *into, const Changes *part) {
    verdict_merge(&into->elements, &part->elements);
    verdict_merge(&into->gaps, &part->gaps);
}

// How many places to look at: none in a C with no gaps.
PORTABLE int64_t places_to_watch(const Inputs *inputs, Operand operand) {
    const int64_t places = input_places(inputs, operand);
    return operand == OPERAND_C && places == problem_elements(&inputs->problem, operand) ? 0
                                                                                         : places;
}

PORTABLE void note_change(const Inputs *inputs, Operand operand, const void *array, int64_t index,
                          Changes *changes) {
    const Format format = inputs_format(inputs, operand);
    const int parts = element_parts(&inputs->problem);
    Position at;
    const bool is_element = locate_element(&inputs->problem, operand, index, &at);
    if (is_element && operand == OPERAND_C)
        return;
    for (int part = 0; part < parts; part++) {
        const double is = element_load(format, array, index * parts + part);
        const double was = is_element ? stored_value(inputs, operand, at, part) : 0;
        const Verdict changed = {1, 0, 0, 0, 0, index, is, 0, part};
        if (!is_element && gap_changed(format, array, index * parts + part)) {
            verdict_merge(&changes->gaps, &changed);
            return;
        }
        if (is_element && is != was && !(isnan(is) && isnan(was))) {
            verdict_merge(&changes->elements, &changed);
            return;
        }
    }
}

typedef struct {
    Inputs inputs;
    Tolerance tolerance;
    Band band;
    const Sums *sums; // of the band
    const void *c;    // all of it
} Comparison;

// The verdict on one part of an element. Its `first_` fields are set even if that is right.
PORTABLE Verdict compare_part(const Comparison *comparison, int64_t index_in_band, int part) {
    const Inputs *inputs = &comparison->inputs;
    const int parts = element_parts(&inputs->problem);
    const int64_t number = band_start(&inputs->problem, comparison->band) + index_in_band;
    const Position at = c_position(&inputs->problem, number);
    const int64_t index =
        matrix_index(problem_matrix(&inputs->problem, OPERAND_C), at.item, at.row, at.column);
    const Addends addends = addends_at(inputs, at, part);
    const Sums *sums = comparison->sums + index_in_band * parts;
    Expected expected;
    if (parts == 2) {
        const double other = addends_at(inputs, at, !part).old;
        const Parts old = {{part ? other : addends.old, part ? addends.old : other}};
        expected = expected_part(inputs, comparison->tolerance, sums, old, part);
    } else {
        expected = expected_element(inputs, comparison->tolerance, *sums, addends);
    }
    const double got = element_load(inputs->out, comparison->c, index * parts + part);
    const double ratio = error_ratio(inputs->out, expected, got), error = got - expected.value;
    Verdict own = {!(ratio <= 1), ratio, 0, 0, 0, number, got, expected.value, part};
    // A 0 that an overflow excuses is no rounding error.
    if (isfinite(error) && !(got == 0 && expected.also & ALSO_ZERO)) {
        const double unit = error_unit(&inputs->problem);
        own.squared_error = square(error / unit);
        own.squared_expected = square(expected.value / unit);
        if (comparison->tolerance.variance_per_sum > 0)
            own.plain_squared_error =
                plain_variance(inputs, comparison->tolerance, sums[part], addends, expected.value);
    }
    return own;
}

PORTABLE void compare_element(const Comparison *comparison, int64_t index_in_band,
                              Verdict *verdict) {
    const int64_t wrong_before = verdict->wrong;
    for (int part = 0; part < element_parts(&comparison->inputs.problem); part++) {
        const Verdict own = compare_part(comparison, index_in_band, part);
        verdict_merge(verdict, &own);
    }
    verdict->wrong = MIN(verdict->wrong, wrong_before + 1);
}
