// What a part of a complex element of C may hold. docs/checking.md derives it.
#pragma once

#include "tool/check/allowance.h"

typedef struct {
    double of[2]; // the real part and the imaginary
} Parts;

// One part of a scalar times a number. A part of the scalar that is 0 makes no NaN of an infinity.
PORTABLE double part_of_product(double real, double imaginary, Parts number, int part) {
    return (real != 0 ? real * number.of[part] : 0) +
           (imaginary != 0 ? (part ? imaginary : -imaginary) * number.of[!part] : 0);
}

// Of alpha sum + beta old, with both scalars multiplied by `shrink` meanwhile.
PORTABLE double scaled_part(const Problem *problem, Parts sum, Parts old, int part, double shrink) {
    return (part_of_product(problem->alpha * shrink, problem->alpha_imag * shrink, sum, part) +
            part_of_product(problem->beta * shrink, problem->beta_imag * shrink, old, part)) /
           shrink;
}

// |re| + |im| of a scalar, times `size`. The sum alone might overflow.
PORTABLE double scaled_size(double real, double imaginary, double size) {
    return fabs(real) * size + fabs(imaginary) * size;
}

// `sums` holds those of both parts.
PORTABLE Expected expected_part(const Inputs *inputs, Tolerance tolerance, const Sums *sums,
                                Parts old, int part) {
    const Problem *problem = &inputs->problem;
    const double alpha = problem->alpha, alpha_imag = problem->alpha_imag;
    const double beta = problem->beta, beta_imag = problem->beta_imag;
    const double share = tolerance.per_magnitude, magnitude = sums[0].magnitude + sums[1].magnitude;
    const Parts sum = {{sums[0].sum, sums[1].sum}};
    Expected expected = {scaled_part(problem, sum, old, part, 1), 0, 0, 0};
    if (!isfinite(expected.value))
        expected.value = scaled_part(problem, sum, old, part, OVERFLOW_SHRINK);
    if (isfinite(expected.value))
        expected.slack =
            scaled_size(alpha, alpha_imag, share * sums[0].magnitude + share * sums[1].magnitude) +
            scaled_size(beta, beta_imag, share * fabs(old.of[0]) + share * fabs(old.of[1])) +
            fmax(tolerance.underflow, scaled_size(alpha, alpha_imag, tolerance.underflow));
    // An infinity in either part becomes NaN in both at the next multiplication.
    const double reach = scaled_size(alpha, alpha_imag, fmax(fabs(sum.of[0]), fabs(sum.of[1]))) +
                         scaled_size(beta, beta_imag, fmax(fabs(old.of[0]), fabs(old.of[1])));
    if (!(magnitude * (1 + share) <= tolerance.largest_sum &&
          reach + expected.slack <= tolerance.largest_sum))
        expected.also = ALSO_PLUS_INFINITY | ALSO_MINUS_INFINITY | ALSO_NAN;
    return with_allowance(inputs, expected);
}
