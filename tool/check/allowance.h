// What an element of C may hold. docs/checking.md derives each term.
#pragma once

#include "tool/check/inputs.h"
#include "tool/check/reference.h"

// The exact pass's terms are whole numbers, so its allowance stays under half of one.
#define EXACT_ALLOWANCE_LIMIT 0.4
// How many times a plain in-order sum's rms error a kernel may have.
#define RMS_MARGIN 4

// How far a sum may be from the reference before C's own rounding. All zero: it must be equal.
typedef struct {
    double per_magnitude; // times the sum of |a b|
    double underflow;     // absolute
    double largest_sum;   // that the sum's type holds
    // A plain in-order sum's mean square error, over the square of the sum and over that of the sum
    // of |a b|. Both 0: the rms error is not judged.
    double variance_per_sum, variance_per_magnitude;
    double variance_of_scaling; // over the squares of alpha's term and beta's
} Tolerance;

Tolerance tolerance_for(const Inputs *inputs);

typedef struct {
    double value;     // not yet rounded to C's type
    double slack;     // what it may be off by before that rounding
    double allowance; // the slack and half an ulp of C; 0 where C must equal the rounded value
    // Whether something on the way to the value may become +Inf, or -Inf. Both together make NaN.
    bool overflows_up, overflows_down;
} Expected;

// Many kernels, and cuBLAS, round alpha A B to a 16-bit C's type before they add beta C.
PORTABLE bool rounds_twice(const Inputs *inputs) {
    return inputs->problem.beta != 0 && inputs->out.bytes == 2;
}

// alpha sum + beta old, where either term alone may overflow.
PORTABLE double scaled_sum(const Problem *problem, double sum, double old) {
    const double value = problem->alpha * sum + problem->beta * old, shrink = power_of_two(-600);
    if (isfinite(value) || !isfinite(sum))
        return value;
    return (problem->alpha * shrink * sum + problem->beta * shrink * old) / shrink;
}

PORTABLE void note_overflow(Expected *expected, double term, double slack, double largest) {
    expected->overflows_up |= term + slack > largest;
    expected->overflows_down |= term - slack < -largest;
}

PORTABLE void note_overflows(const Inputs *inputs, Tolerance tolerance, Sums sums, double old,
                             Expected *expected) {
    const Problem *problem = &inputs->problem;
    // Some order adds all terms of one sign first.
    if (problem->op == OP_GEMM && isfinite(sums.magnitude)) {
        const double half_sum = copysign(0.5, problem->alpha) * sums.sum;
        note_overflow(expected, half_sum, sums.magnitude / 2 * (1 + tolerance.per_magnitude),
                      tolerance.largest_sum);
    }
    if (problem->beta != 0) {
        note_overflow(expected, problem->alpha * sums.sum, expected->slack,
                      rounds_twice(inputs) ? inputs->out.highest : tolerance.largest_sum);
        note_overflow(expected, problem->beta * old, 0, tolerance.largest_sum);
    }
}

// `old` is what the element held before the call.
PORTABLE Expected expected_from(const Inputs *inputs, Tolerance tolerance, Sums sums, double old) {
    const Problem *problem = &inputs->problem;
    Expected expected = {0, 0, 0, false, false};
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
    expected.value = scaled_sum(problem, sums.sum, old);
    if (tolerance.per_magnitude == 0)
        return expected;
    if (isfinite(expected.value)) {
        expected.slack = fabs(problem->alpha) * (tolerance.per_magnitude * sums.magnitude) +
                         fabs(problem->beta) * (tolerance.per_magnitude * fabs(old)) +
                         tolerance.underflow * fmax(1.0, fabs(problem->alpha));
        if (rounds_twice(inputs))
            expected.slack +=
                format_ulp(inputs->out, fabs(problem->alpha * sums.sum) + expected.slack) / 2;
        expected.allowance =
            expected.slack + format_ulp(inputs->out, fabs(expected.value) + expected.slack) / 2;
    }
    note_overflows(inputs, tolerance, sums, old, &expected);
    if (inputs->pattern == PATTERN_EXACT) {
        expected.value = format_round(inputs->out, expected.value);
        expected.allowance = fmin(expected.allowance, EXACT_ALLOWANCE_LIMIT);
    }
    return expected;
}

// The error over its allowance: up to 1 is right. Never NaN.
PORTABLE double error_ratio(Format out, Expected expected, double got) {
    const bool up = expected.overflows_up, down = expected.overflows_down;
    if (isnan(got))
        return isnan(expected.value) || (up && down) ? 0 : infinity();
    if (isnan(expected.value))
        return infinity();
    if (isinf(got) && (got > 0 ? up : down))
        return 0;
    // An infinity is right if the reference, within its slack, overflows that way.
    if (isinf(got) || expected.allowance == 0)
        return got == format_round(out, expected.value + copysign(expected.slack, got))
                   ? 0
                   : infinity();
    return fabs(got - expected.value) / expected.allowance;
}

PORTABLE double square(double value) {
    return value * value;
}

// Errors are squared in this unit, so that no alpha or beta takes the squares out of range.
PORTABLE double error_unit(const Problem *problem) {
    const double larger = fmax(fabs(problem->alpha), fabs(problem->beta));
    return larger > 0 ? larger : 1;
}

// The mean square error that a plain in-order sum would leave in the element, in error_unit().
PORTABLE double plain_variance(const Inputs *inputs, Tolerance tolerance, Sums sums, double old,
                               double value) {
    const Problem *problem = &inputs->problem;
    const double unit = error_unit(problem), alpha = problem->alpha / unit;
    double variance = tolerance.variance_per_sum * square(alpha * sums.sum) +
                      tolerance.variance_per_magnitude * square(alpha * sums.magnitude) +
                      tolerance.variance_of_scaling *
                          (square(alpha * sums.sum) + square(problem->beta / unit * old)) +
                      square(format_ulp(inputs->out, value) / unit) / 12;
    if (rounds_twice(inputs))
        variance += square(format_ulp(inputs->out, problem->alpha * sums.sum) / unit) / 12;
    return variance;
}
