// Holds each element of C to its allowance, on the host or on the device.
#pragma once

#include "tool/check/allowance.h"

// All zero is the verdict on no elements.
typedef struct {
    int64_t wrong;
    double worst; // error ratio
    // Sums over the finite elements, in error_unit(): of the squares of the errors, of the right
    // values, and of the errors that a plain in-order sum would leave.
    double squared_error, squared_expected, plain_squared_error;
    int64_t first_wrong; // its c_number()
    double first_got, first_expected;
} Verdict;

PORTABLE void verdict_merge(Verdict *into, const Verdict *part) {
    if (part->wrong && (!into->wrong || part->first_wrong < into->first_wrong)) {
        into->first_wrong = part->first_wrong;
        into->first_got = part->first_got;
        into->first_expected = part->first_expected;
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
    const double is = element_load(format, array, index);
    const Verdict changed = {1, 0, 0, 0, 0, index, is, 0};
    Position at;
    if (!locate_element(&inputs->problem, operand, index, &at)) {
        if (gap_changed(format, array, index))
            verdict_merge(&changes->gaps, &changed);
    } else if (operand != OPERAND_C) {
        const double was = input_value(inputs, operand, at);
        if (is != was && !(isnan(is) && isnan(was)))
            verdict_merge(&changes->elements, &changed);
    }
}

typedef struct {
    Inputs inputs;
    Tolerance tolerance;
    Band band;
    const Sums *sums; // of the band
    const void *c;    // all of it
} Comparison;

PORTABLE void compare_element(const Comparison *comparison, int64_t index_in_band,
                              Verdict *verdict) {
    const Inputs *inputs = &comparison->inputs;
    const int64_t number = band_start(&inputs->problem, comparison->band) + index_in_band;
    const Position at = c_position(&inputs->problem, number);
    const int64_t index =
        matrix_index(problem_matrix(&inputs->problem, OPERAND_C), at.item, at.row, at.column);
    const Addends addends = addends_at(inputs, at);
    const Sums sums = comparison->sums[index_in_band];
    const Expected expected = expected_element(inputs, comparison->tolerance, sums, addends);
    const double got = element_load(inputs->out, comparison->c, index);
    const double ratio = error_ratio(inputs->out, expected, got), error = got - expected.value;
    Verdict own = {!(ratio <= 1), ratio, 0, 0, 0, number, got, expected.value};
    // A 0 that an overflow excuses is no rounding error.
    if (isfinite(error) && !(got == 0 && expected.also & ALSO_ZERO)) {
        const double unit = error_unit(&inputs->problem);
        own.squared_error = square(error / unit);
        own.squared_expected = square(expected.value / unit);
        if (comparison->tolerance.variance_per_sum > 0)
            own.plain_squared_error =
                plain_variance(inputs, comparison->tolerance, sums, addends, expected.value);
    }
    verdict_merge(verdict, &own);
}
