// The terms of the allowance and of the rms error. docs/checking.md derives each.
#include "tool/check/allowance.h"

// Rounding errors of random sign add up to about sqrt(terms). These are the margins over that, for
// terms of like size, and for those of which a few may make up the whole sum.
#define EVEN_WALK_MARGIN 2
#define UNEVEN_WALK_MARGIN 5
// The mean square of a rounding error over that of u times the value, across a binade.
#define ROUNDING_VARIANCE 0.18

// What is known of the terms of a sum.
typedef enum {
    TERMS_BALANCED, // of like size and random sign: partial sums stay small, and a bias cancels out
    TERMS_STRAINED, // the same, but at the ends of the range
    TERMS_UNEVEN,   // of random sign, and a few may outweigh the rest
    TERMS_POSITIVE, // of like size and one sign
    TERMS_REGULAR,  // positive, and they round the same way one after another
    TERMS_UNKNOWN,  // the user's own
} Terms;

static Terms terms_of(const Inputs *inputs) {
    if (inputs_are_given(inputs))
        return TERMS_UNKNOWN;
    switch (inputs->pattern) {
    case PATTERN_OUTLIERS:
    case PATTERN_HUGE:
    case PATTERN_SUBNORMAL:
    case PATTERN_NONFINITE:
        return TERMS_STRAINED;
    case PATTERN_WIDE:
    case PATTERN_HEAVY:
        return TERMS_UNEVEN;
    case PATTERN_POSITIVE:
    case PATTERN_INTS:
    case PATTERN_ONES:
    case PATTERN_ZEROS:
        return TERMS_POSITIVE;
    case PATTERN_SEQ:
        return TERMS_REGULAR;
    default:
        return TERMS_BALANCED;
    }
}

// Tensor cores cut their sums short, where ordinary cores round them. Those for f64 round, and so
// do those that sum in f16.
static bool truncates(const Problem *problem) {
    const Type part = type_part(problem->type);
    return part != TYPE_F32 && part != TYPE_F64 && !problem->narrow_sums;
}

static bool is_double(const Problem *problem) {
    return type_part(problem->type) == TYPE_F64;
}

// Whether anything is done to the sum before it is stored.
static bool has_scaling(const Problem *problem) {
    return problem->alpha != 1 || problem->alpha_imag != 0 || problem_reads_c(problem) ||
           problem->epilogue != EPILOGUE_NONE;
}

// The error of adding `count` terms, over the sum of their magnitudes.
static double summing_error(const Problem *problem, Terms terms, double count, double unit) {
    const double worst = count * unit;
    if (terms == TERMS_UNKNOWN)
        return (truncates(problem) ? 2 * worst : worst) + unit;
    double error = EVEN_WALK_MARGIN * sqrt(count) * unit;
    if (terms == TERMS_UNEVEN)
        error = fmax(error, fmin(UNEVEN_WALK_MARGIN * sqrt(count) * unit, worst));
    if (terms == TERMS_POSITIVE || terms == TERMS_REGULAR)
        error += fmin(worst * worst / 2, worst);
    if ((truncates(problem) && terms != TERMS_BALANCED) || terms == TERMS_REGULAR)
        error += worst / 4;
    return error;
}

// The e4m3 tensor cores keep about 13 bits of a sum, over as many as 128 terms.
static double short_sum_error(Terms terms) {
    return power_of_two(terms == TERMS_BALANCED ? -10 : terms == TERMS_UNKNOWN ? -6 : -8);
}

// The PTX manual promises 11 bits of tanh.approx, and f32 is held to the 16 that it gives. f64 may
// keep GELU's constants as f32.
static double tanh_error(Type type) {
    return power_of_two(type == TYPE_F64 ? -24 : type == TYPE_F32 ? -16 : -11);
}

// What a term loses where a subnormal factor is cut to tf32. No pattern that meets the user's data
// is taken to be larger than `wide`.
static double subnormal_cut(const Inputs *inputs) {
    double lost = 0;
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        const Given *other = &inputs->given[operand == OPERAND_A ? OPERAND_B : OPERAND_A];
        if (inputs->given[operand].has_subnormals)
            lost += power_of_two(-136) * (other->elements ? other->largest : power_of_two(21));
    }
    return lost;
}

// For uniform data. With C the sum and Q the sum of the terms' squares, a partial sum's mean square
// is C^2 / 3 + Q / 6.
static void model_plain_sum(const Problem *problem, double unit, Tolerance *tolerance) {
    const double count = (double)real_depth(problem), rounding = ROUNDING_VARIANCE * square(unit);
    double per_partial_sum = count * rounding, per_term = rounding, per_sum = 0;
    if (problem->type == TYPE_E4M3) {
        per_partial_sum += square(ceil(count / 32) * power_of_two(-14));
        per_term += square(power_of_two(-12));
    } else if (truncates(problem)) {
        per_partial_sum += square(ceil(count / 8) * unit);
    }
    if (problem->type == TYPE_TF32) {
        per_sum += square(power_of_two(-10));
        per_term += 2 * ROUNDING_VARIANCE * square(power_of_two(-11));
    }
    if (is_double(problem))
        per_sum += rounding;                               // the reference's own
    const double squares_per_magnitude = 16.0 / 9 / count; // Q over the square of the sum of |a b|
    tolerance->variance_per_sum = per_partial_sum / 3 + per_sum;
    tolerance->variance_per_magnitude = (per_partial_sum / 6 + per_term) * squares_per_magnitude;
    if (has_scaling(problem))
        tolerance->variance_of_scaling =
            (is_double(problem) ? 2 : 1) * (1 + element_parts(problem)) * rounding;
}

Tolerance tolerance_for(const Inputs *inputs) {
    const Problem *problem = &inputs->problem;
    const Pattern pattern = inputs->pattern;
    if (type_is_integer(problem->type))
        return (Tolerance){0};

    const Format sum =
        type_info(problem->narrow_sums ? TYPE_F16 : type_info(problem->type)->sum)->format;
    const int parts = element_parts(problem);
    const double unit = power_of_two(-sum.fraction_bits - 1);
    const double count =
        parts *
        (double)(pattern == PATTERN_PRECISION ? MIN(problem->k, PRECISION_TERMS) : problem->k);
    Tolerance tolerance = {.per_magnitude = EVEN_WALK_MARGIN * unit,
                           .underflow = count * format_ulp(sum, 0),
                           .largest_sum = sum.highest};
    if (problem->op == OP_ADD)
        return tolerance;

    const Terms terms = terms_of(inputs);
    tolerance.per_magnitude = summing_error(problem, terms, count, unit);
    if (has_scaling(problem)) {
        tolerance.per_magnitude += (3 + parts) * unit;
        tolerance.underflow += parts * format_ulp(sum, 0);
    }
    // The 3M method rounds a sum of each factor's parts, and two differences.
    if (parts == 2)
        tolerance.per_magnitude += 4 * unit;
    if (problem->scaling)
        tolerance.per_magnitude += 2 * unit;
    // An f64 reference is rounded as often as the result, once it is summed.
    const double sides = is_double(problem) ? 2 : 1;
    if (problem->epilogue != EPILOGUE_NONE)
        tolerance.per_magnitude += sides * unit;
    if (problem->epilogue == EPILOGUE_BIAS_GELU) {
        tolerance.gelu_rounding = sides * 8 * unit;
        tolerance.gelu_curve = tanh_error(problem->type) / 2;
    }
    if (pattern == PATTERN_EXACT)
        return tolerance;
    if (is_double(problem))
        tolerance.per_magnitude += has_scaling(problem) ? (2 + parts) * unit : unit;
    // Each of two factors may be cut to 11 bits.
    if (problem->type == TYPE_TF32 && (terms == TERMS_UNKNOWN || !pattern_fits_tf32(pattern))) {
        tolerance.per_magnitude += power_of_two(-9);
        tolerance.underflow += count * subnormal_cut(inputs);
    }
    if (problem->type == TYPE_E4M3)
        tolerance.per_magnitude += short_sum_error(terms);
    if (pattern == PATTERN_UNIFORM && terms != TERMS_UNKNOWN)
        model_plain_sum(problem, unit, &tolerance);
    return tolerance;
}
