// What an element of C may hold. docs/checking.md derives each term.
#pragma once

#include "tool/check/epilogue.h"
#include "tool/check/reference.h"

// The exact pass's terms are whole numbers, so its allowance stays under half of one.
#define EXACT_ALLOWANCE_LIMIT 0.4
// How many times a plain in-order sum's rms error a kernel may have.
#define RMS_MARGIN 4
// GELU's steepest slope.
#define GELU_SLOPE 1.13
// From here on, GELU's tanh is 1 or -1 however it is computed.
#define GELU_CURVE_END 8
// Where a term overflows in f64, alpha and beta are multiplied by this meanwhile.
#define OVERFLOW_SHRINK power_of_two(-600)

// How far a sum may be from the reference before C's own rounding. All zero: it must be equal.
typedef struct {
    double per_magnitude; // times the sum of |a b|
    double underflow;     // absolute
    double largest_sum;   // that the sum's type holds
    // GELU's own error over its argument: from roundings, and where it curves from its tanh.
    double gelu_rounding, gelu_curve;
    // A plain in-order sum's mean square error, over the square of the sum and over that of the sum
    // of |a b|. Both 0: the rms error is not judged.
    double variance_per_sum, variance_per_magnitude;
    double variance_of_scaling; // over the squares of alpha's term, beta's and the bias
} Tolerance;

Tolerance tolerance_for(const Inputs *inputs);

// Results that may be right besides those near the value.
enum { ALSO_PLUS_INFINITY = 1, ALSO_MINUS_INFINITY = 2, ALSO_NAN = 4, ALSO_ZERO = 8 };

typedef struct {
    double value;     // not yet rounded to C's type
    double slack;     // what it may be off by before that rounding
    double allowance; // the slack and half an ulp of C; 0 where C must equal the rounded value
    unsigned also;
} Expected;

// What is added to alpha A B.
typedef struct {
    double old; // what the element held before the call; ignored if beta is 0
    double bias;
} Addends;

PORTABLE Addends addends_at(const Inputs *inputs, Position at, int part) {
    const Addends addends = {
        problem_reads_c(&inputs->problem) ? input_value(inputs, OPERAND_C, at, part) : 0,
        bias_at(inputs, at)};
    return addends;
}

// Many kernels, and cuBLAS, round alpha A B to a 16-bit C's type before they add beta C.
PORTABLE bool rounds_twice(const Inputs *inputs) {
    return inputs->problem.beta != 0 && inputs->out.bytes == 2;
}

// Where it cannot fuse an epilogue, cuBLASLt stores C and then applies it to what it stored.
PORTABLE bool rounds_before_epilogue(const Inputs *inputs) {
    return inputs->problem.epilogue != EPILOGUE_NONE && inputs->out.bytes == 2;
}

// alpha sum + beta old, where either term alone may overflow.
PORTABLE double scaled_sum(const Problem *problem, double sum, double old) {
    const double value = problem->alpha * sum + problem->beta * old, shrink = OVERFLOW_SHRINK;
    if (isfinite(value) || !isfinite(sum))
        return value;
    return (problem->alpha * shrink * sum + problem->beta * shrink * old) / shrink;
}

PORTABLE unsigned overflows_of(double term, double slack, double largest) {
    return (term + slack > largest ? ALSO_PLUS_INFINITY : 0) |
           (term - slack < -largest ? ALSO_MINUS_INFINITY : 0);
}

// What may come of an overflow on the way to the value.
PORTABLE unsigned overflows_on_the_way(const Inputs *inputs, Tolerance tolerance, Sums sums,
                                       Addends addends, double slack) {
    const Problem *problem = &inputs->problem;
    const unsigned both = ALSO_PLUS_INFINITY | ALSO_MINUS_INFINITY;
    unsigned also = 0;
    // Some order adds all terms of one sign first.
    if (problem->op == OP_GEMM && isfinite(sums.magnitude))
        also |=
            overflows_of(copysign(0.5, problem->alpha) * sums.sum,
                         sums.magnitude / 2 * (1 + tolerance.per_magnitude), tolerance.largest_sum);
    if (problem->beta != 0 || problem->epilogue != EPILOGUE_NONE)
        also |= overflows_of(problem->alpha * sums.sum, slack,
                             rounds_twice(inputs) ? inputs->out.highest : tolerance.largest_sum) |
                overflows_of(problem->beta * addends.old, 0, tolerance.largest_sum);
    if (rounds_before_epilogue(inputs))
        also |=
            overflows_of(scaled_sum(problem, sums.sum, addends.old), slack, inputs->out.highest);
    return also == both ? also | ALSO_NAN : also;
}

PORTABLE double gelu_error(Tolerance tolerance, double x) {
    if (!isfinite(x))
        return 0;
    return fabs(x) *
           (tolerance.gelu_rounding + (fabs(x) < GELU_CURVE_END ? tolerance.gelu_curve : 0));
}

// Carries the value, its slack and the other right results through the activation. As they are
// commonly written, ReLU makes 0 of NaN, and GELU makes NaN of -Inf and overflows with 2 x.
PORTABLE Expected through_activation(Epilogue epilogue, Tolerance tolerance, Expected before) {
    if (epilogue != EPILOGUE_BIAS_RELU && epilogue != EPILOGUE_BIAS_GELU)
        return before;
    const bool relu = epilogue == EPILOGUE_BIAS_RELU;
    Expected after = before;
    after.value = activated(epilogue, before.value);
    if (isfinite(before.value))
        after.slack = relu ? fmax(0.0, before.slack + fmin(before.value, 0.0))
                           : GELU_SLOPE * before.slack + gelu_error(tolerance, before.value);
    if (before.also & ALSO_MINUS_INFINITY || before.value - before.slack < -tolerance.largest_sum)
        after.also = (before.also & ~ALSO_MINUS_INFINITY) | ALSO_ZERO | (relu ? 0 : ALSO_NAN);
    if (!relu && before.value + before.slack > tolerance.largest_sum / 2)
        after.also |= ALSO_PLUS_INFINITY;
    if (relu && isnan(before.value))
        after.also |= ALSO_ZERO;
    return after;
}

// Sets the allowance from the value and its slack.
PORTABLE Expected with_allowance(const Inputs *inputs, Expected expected) {
    if (isfinite(expected.value))
        expected.allowance =
            expected.slack + format_ulp(inputs->out, fabs(expected.value) + expected.slack) / 2;
    if (inputs->pattern == PATTERN_EXACT)
        expected.allowance =
            fmin(expected.allowance,
                 EXACT_ALLOWANCE_LIMIT +
                     fabs(format_round(inputs->out, expected.value) - expected.value));
    return expected;
}

PORTABLE Expected expected_element(const Inputs *inputs, Tolerance tolerance, Sums sums,
                                   Addends addends) {
    const Problem *problem = &inputs->problem;
    Expected expected = {0, 0, 0, 0};
    if (problem->beta == 0)
        addends.old = 0;
    if (format_is_integer(inputs->out)) {
        uint32_t sum = (uint32_t)(int64_t)problem->alpha * (uint32_t)(int64_t)sums.sum +
                       (uint32_t)(int64_t)problem->beta * (uint32_t)(int64_t)addends.old;
        if (problem->out == TYPE_FOLD8)
            sum += sum >> 8;
        expected.value = format_round(inputs->out, sum);
        return expected;
    }
    expected.value = scaled_sum(problem, sums.sum, addends.old) + addends.bias;
    if (tolerance.per_magnitude == 0) {
        expected.value = activated(problem->epilogue, expected.value);
        return expected;
    }
    if (isfinite(expected.value)) {
        expected.slack = fabs(problem->alpha) * (tolerance.per_magnitude * sums.magnitude) +
                         fabs(problem->beta) * (tolerance.per_magnitude * fabs(addends.old)) +
                         tolerance.per_magnitude * fabs(addends.bias) +
                         tolerance.underflow * fmax(1.0, fabs(problem->alpha));
        if (rounds_twice(inputs))
            expected.slack += format_ulp(inputs->out, fabs(problem->alpha * sums.sum) +
                                                          fabs(addends.bias) + expected.slack) /
                              2;
        if (rounds_before_epilogue(inputs))
            expected.slack +=
                format_ulp(inputs->out, fabs(expected.value - addends.bias) + expected.slack) / 2;
    }
    expected.also = overflows_on_the_way(inputs, tolerance, sums, addends, expected.slack);
    return with_allowance(inputs, through_activation(problem->epilogue, tolerance, expected));
}

// The error over its allowance: up to 1 is right. Never NaN.
PORTABLE double error_ratio(Format out, Expected expected, double got) {
    const unsigned kind = isnan(got)   ? ALSO_NAN
                          : isinf(got) ? (got > 0 ? ALSO_PLUS_INFINITY : ALSO_MINUS_INFINITY)
                          : got == 0   ? ALSO_ZERO
                                       : 0;
    if (expected.also & kind)
        return 0;
    if (isnan(got) || isnan(expected.value))
        return isnan(got) && isnan(expected.value) ? 0 : infinity();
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
    const double larger = fmax(fmax(fabs(problem->alpha), fabs(problem->alpha_imag)),
                               fmax(fabs(problem->beta), fabs(problem->beta_imag)));
    return problem->epilogue != EPILOGUE_NONE || larger == 0 ? fmax(larger, 1.0) : larger;
}

// The mean square error that a plain in-order sum would leave in the element, in error_unit().
PORTABLE double plain_variance(const Inputs *inputs, Tolerance tolerance, Sums sums,
                               Addends addends, double value) {
    const Problem *problem = &inputs->problem;
    const double unit = error_unit(problem);
    // A complex scalar moves error from one part to the other, and keeps the sum of the squares.
    const double alpha_squared = square(problem->alpha / unit) + square(problem->alpha_imag / unit),
                 beta_squared = square(problem->beta / unit) + square(problem->beta_imag / unit);
    const double product_squared = alpha_squared * square(sums.sum);
    double variance =
        tolerance.variance_per_sum * product_squared +
        tolerance.variance_per_magnitude * alpha_squared * square(sums.magnitude) +
        tolerance.variance_of_scaling *
            (product_squared + beta_squared * square(addends.old) + square(addends.bias / unit)) +
        square(gelu_error(tolerance, scaled_sum(problem, sums.sum, addends.old) + addends.bias) /
               unit) /
            3 +
        square(format_ulp(inputs->out, value) / unit) / 12;
    if (rounds_twice(inputs))
        variance +=
            square(format_ulp(inputs->out, fabs(problem->alpha * sums.sum) + fabs(addends.bias)) /
                   unit) /
            12;
    if (rounds_before_epilogue(inputs))
        variance +=
            square(format_ulp(inputs->out, scaled_sum(problem, sums.sum, addends.old)) / unit) / 12;
    return variance;
}
