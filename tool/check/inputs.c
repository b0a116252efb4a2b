#include "tool/check/inputs.h"

// Keeps the sign, and the values that kernels treat specially.
static double exact_stand_in(double scalar) {
    return scalar == 0 || fabs(scalar) == 1 ? scalar : copysign(2, scalar);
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
        inputs.problem.alpha_imag = exact_stand_in(problem->alpha_imag);
        inputs.problem.beta_imag = exact_stand_in(problem->beta_imag);
    }
    return inputs;
}
