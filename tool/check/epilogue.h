// The checker's side of an epilogue: the bias's data, and the activations in f64.
#pragma once

#include "tool/check/inputs.h"

PORTABLE int64_t bias_length(const Problem *problem) {
    if (problem->epilogue == EPILOGUE_NONE)
        return 0;
    return problem->column_major ? problem->m : problem->n;
}

// An activation would hide what is wrong with a negative sum, so the exact pass's bias lifts nearly
// all sums above 0: by over four of their standard deviations.
PORTABLE double exact_lift(const Inputs *inputs) {
    if (inputs->problem.epilogue == EPILOGUE_BIAS)
        return 0;
    return exact_is_narrow(inputs) ? 56 : 128 * ceil(sqrt((double)inputs->problem.k));
}

// It uses no function that the host and the device might round differently.
PORTABLE double bias_element(const Inputs *inputs, int64_t index) {
    const uint64_t bits = scramble(scramble(~inputs->seed) + (uint64_t)index);
    double value = random_signed(bits);
    if (inputs->pattern == PATTERN_EXACT)
        value = fabs(inputs->problem.alpha) *
                (exact_lift(inputs) + copysign((double)(1 + (bits >> 1) % 8), value));
    else if (inputs->pattern == PATTERN_SEQ)
        value = fmin((double)(index + 1), inputs->out.highest);
    else if (inputs->pattern == PATTERN_ONES || inputs->pattern == PATTERN_ZEROS)
        value = inputs->pattern == PATTERN_ONES;
    else if (inputs->pattern == PATTERN_INTS)
        value = (double)(bits % 5);
    return format_round(inputs->out, value);
}

// What is added to that element of C; 0 where there is no epilogue.
PORTABLE double bias_at(const Inputs *inputs, Position at) {
    if (inputs->problem.epilogue == EPILOGUE_NONE)
        return 0;
    return bias_element(inputs, inputs->problem.column_major ? at.row : at.column);
}

// NaN stays NaN, and -Inf becomes 0.
PORTABLE double activated(Epilogue epilogue, double x) {
    if (epilogue == EPILOGUE_BIAS_RELU)
        return x < 0 ? 0 : x;
    if (epilogue != EPILOGUE_BIAS_GELU)
        return x;
    // x (1 + tanh y) / 2, in a form that does not cancel.
    const double y = 0.7978845608028654 * (x + 0.044715 * x * x * x);
    return x == -infinity() ? 0 : x / (1 + exp(-2 * y));
}
