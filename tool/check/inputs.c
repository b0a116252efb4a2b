#include "tool/check/inputs.h"

// Keeps the sign, and the values that kernels treat specially.
static double exact_stand_in(double scale) {
    return scale == 0 || fabs(scale) == 1 ? scale : copysign(2, scale);
}

Inputs inputs_for(const Problem *problem, Pattern pattern, uint64_t seed) {
    Inputs inputs = {.problem = *problem,
                     .in = type_info(problem->type)->format,
                     .out = type_info(problem->out)->format,
                     .pattern = pattern,
                     .seed = seed};
    if (pattern == PATTERN_EXACT && !type_is_integer(problem->type)) {
        inputs.problem.alpha = exact_stand_in(problem->alpha);
        inputs.problem.beta = exact_stand_in(problem->beta);
    }
    return inputs;
}
