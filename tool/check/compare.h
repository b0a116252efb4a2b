// Holds each element of C to its allowance, on the host or on the device.
#pragma once

#include "tool/check/inputs.h"
#include "tool/check/reference.h"

// How far a sum may be from the reference before C's own rounding. All zero: it must be equal.
typedef struct {
    double per_magnitude; // times the sum of |a b|
    double underflow;     // absolute
} Tolerance;

Tolerance tolerance_for(const Inputs *inputs);

typedef struct {
    double value;     // not yet rounded to C's type
    double slack;     // what the sum may be off by
    double allowance; // the slack and half an ulp of C; 0 where C must equal the rounded value
} Expected;

// `old` is what the element held before the call.
PORTABLE Expected expected_from(const Inputs *inputs, Tolerance tolerance, Sums sums, double old) {
    const Problem *problem = &inputs->problem;
    Expected expected = {0, 0, 0};
    if (problem->beta == 0)
        old = 0;
    if (format_is_integer(inputs->out)) {
        uint32_t sum = (uint32_t)(int64_t)problem->alpha * (uint32_t)(int64_t)sums.sum +
                       (uint32_t)(int64_t)problem->beta * (uint32_t)(int64_t)old;
        if (problem->out == TYPE_FOLD8)
            sum += sum >> 8;
        expected.value = format_round(inputs->out, sum);
        return expected;
    }
    expected.value = problem->alpha * sums.sum + problem->beta * old;
    if (tolerance.per_magnitude > 0 && isfinite(expected.value)) {
        expected.slack = fabs(problem->alpha) * (tolerance.per_magnitude * sums.magnitude) +
                         fabs(problem->beta) * (tolerance.per_magnitude * fabs(old)) +
                         tolerance.underflow * fmax(1.0, fabs(problem->alpha));
        expected.allowance =
            expected.slack + format_ulp(inputs->out, fabs(expected.value) + expected.slack) / 2;
    }
    return expected;
}

// The error over its allowance: up to 1 is right. Never NaN.
PORTABLE double error_ratio(Format out, Expected expected, double got) {
    if (isnan(got) || isnan(expected.value))
        return isnan(got) && isnan(expected.value) ? 0 : infinity();
    // An infinity is right if the reference, within its slack, overflows that way.
    if (isinf(got) || expected.allowance == 0)
        return got == format_round(out, expected.value + copysign(expected.slack, got))
                   ? 0
                   : infinity();
    return fabs(got - expected.value) / expected.allowance;
}

// All zero is the verdict on no elements.
typedef struct {
    int64_t wrong;
    double worst;                           // error ratio
    double squared_error, squared_expected; // over the finite elements
    int64_t first_wrong;                    // its c_number(); of a gap, its index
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
}

// The two kinds of place in an operand's span.
typedef enum { IN_ELEMENTS, IN_GAPS } Places;

// Counts `index` as wrong if it is a place of that kind, and no longer holds what it was filled
// with.
PORTABLE void note_change(const Inputs *inputs, Operand operand, Places places, const void *array,
                          int64_t index, Verdict *verdict) {
    const Format format = inputs_format(inputs, operand);
    Position at;
    const bool is_element = locate_element(&inputs->problem, operand, index, &at);
    if (is_element != (places == IN_ELEMENTS))
        return;
    const double was = is_element ? input_value(inputs, operand, at) : not_a_number();
    const double is = element_load(format, array, index);
    if (is_element ? is == was || (isnan(is) && isnan(was)) : !gap_changed(format, array, index))
        return;
    const Verdict own = {1, 0, 0, 0, index, is, was};
    verdict_merge(verdict, &own);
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
    const double old = inputs->problem.beta != 0 ? input_value(inputs, OPERAND_C, at) : 0;
    const Expected expected =
        expected_from(inputs, comparison->tolerance, comparison->sums[index_in_band], old);
    const double got = element_load(inputs->out, comparison->c, index);
    const double ratio = error_ratio(inputs->out, expected, got), error = got - expected.value;
    const bool finite = isfinite(error);
    const Verdict own = {!(ratio <= 1),
                         ratio,
                         finite ? error * error : 0,
                         finite ? expected.value * expected.value : 0,
                         number,
                         got,
                         expected.value};
    verdict_merge(verdict, &own);
}
