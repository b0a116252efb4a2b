#include "lib/base/scalars.h"

static bool check(const Problem *problem, const char *name, double value, double neutral,
                  Reason *why) {
    const Type sum = problem->narrow_sums ? TYPE_F16 : type_part(type_info(problem->type)->sum);
    if (value == neutral)
        return true;
    if (problem->op == OP_ADD || problem->out == TYPE_FOLD8)
        return refuse(why, "%s: %s takes only %g", name, problem->op == OP_ADD ? "add" : "fold8",
                      neutral);
    if (sum == TYPE_I32 && (value != trunc(value) || value < INT32_MIN || value > INT32_MAX))
        return refuse(why, "%s: %s takes a whole number that fits in i32, not %.15g", name,
                      type_name(problem->type), value);
    const Format format = type_info(sum)->format;
    if ((sum == TYPE_F32 || sum == TYPE_F16) && value != 0 &&
        (fabs(value) > format.highest || fabs(value) < power_of_two(format_min_exponent(format))))
        return refuse(why, "%s: %s takes a number in the range of %s, not %g", name,
                      type_name(problem->type), type_name(sum), value);
    return true;
}

bool scalars_check(const Problem *problem, Reason *why) {
    if (!type_is_complex(problem->type) && (problem->alpha_imag != 0 || problem->beta_imag != 0))
        return refuse(why, "%s: %s takes a real number",
                      problem->alpha_imag != 0 ? "alpha" : "beta", type_name(problem->type));
    return check(problem, "alpha", problem->alpha, 1, why) &&
           check(problem, "alpha", problem->alpha_imag, 0, why) &&
           check(problem, "beta", problem->beta_imag, 0, why) &&
           check(problem, "beta", problem->beta, 0, why);
}
