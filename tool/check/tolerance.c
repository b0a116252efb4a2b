// The allowances. docs/method.md gives the reason for each term.
#include "tool/check/compare.h"

// Rounding errors of random sign add up to about sqrt(terms); this is the margin over that.
#define RANDOM_WALK_MARGIN 2

// Whether partial sums stay small and change sign, so that a biased rounding cancels out.
static bool is_balanced(Pattern pattern) {
    return pattern == PATTERN_UNIFORM || pattern == PATTERN_NORMAL || pattern == PATTERN_GAPS ||
           pattern == PATTERN_RELU || pattern == PATTERN_TRIANGULAR || pattern == PATTERN_PRECISION;
}

Tolerance tolerance_for(const Inputs *inputs) {
    const Problem *problem = &inputs->problem;
    const Pattern pattern = inputs->pattern;
    if (pattern == PATTERN_EXACT || type_is_integer(problem->type))
        return (Tolerance){0, 0};

    const Format sum = type_info(type_info(problem->type)->sum)->format;
    const double unit = power_of_two(-sum.fraction_bits - 1);
    const double terms =
        (double)(pattern == PATTERN_PRECISION ? MIN(problem->k, PRECISION_TERMS) : problem->k);
    Tolerance tolerance = {RANDOM_WALK_MARGIN * sqrt(terms) * unit, terms * format_ulp(sum, 0)};
    if (problem->op == OP_ADD)
        return tolerance;

    if (problem->alpha != 1 || problem->beta != 0)
        tolerance.per_magnitude += 4 * unit;
    // Tensor cores truncate their sums, and `seq` rounds the same way term after term.
    const bool truncates = problem->type != TYPE_F32 && problem->type != TYPE_F64;
    if ((truncates && !is_balanced(pattern)) || pattern == PATTERN_SEQ)
        tolerance.per_magnitude += terms * unit / 4;
    // Each of two factors may be cut to 11 bits.
    if (problem->type == TYPE_TF32 && !pattern_fits_tf32(pattern))
        tolerance.per_magnitude += power_of_two(-9);
    // The e4m3 tensor cores keep about 13 bits of a sum, over as many as 128 terms.
    if (problem->type == TYPE_E4M3)
        tolerance.per_magnitude += power_of_two(is_balanced(pattern) ? -10 : -8);
    return tolerance;
}
