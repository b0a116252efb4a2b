// Hypotheses about a kernel that takes the right terms, but loses bits or range on the way.
#include "tool/diagnose/inquiry.h"

#define SMALL_ERROR 0x1p-5
// Naming a type takes a dozen sums of each suspect.
#define LONGEST_NAMED_SUM (1 << 18)

// From the narrowest.
static const Type narrower_types[] = {TYPE_E4M3, TYPE_BF16, TYPE_F16, TYPE_TF32, TYPE_F32};

static Format stored_format(Type type) {
    Format format = type_info(type)->format;
    format.fraction_bits = type == TYPE_TF32 ? 10 : format.fraction_bits;
    return format;
}

typedef struct {
    Format format;
    bool truncates;
} Conversion;

static double convert(Conversion conversion, double value) {
    if (!conversion.truncates || !isfinite(value))
        return format_round(conversion.format, value);
    const double step = format_ulp(conversion.format, value);
    return trunc(value / step) * step;
}

// The root-mean-square distance from the results to what the converted inputs would give.
static double distance(const Run *run, const Suspects *wrong, Conversion conversion) {
    const Problem *problem = &run->inputs.problem;
    double squares = 0;
    for (int i = 0; i < wrong->count; i++) {
        const int64_t index = wrong->indices[i];
        const Position at = c_position(problem, index);
        double sum = 0;
        for (int64_t k = 0; k < problem->k; k++) {
            const double a = convert(conversion, run_factor(run, OPERAND_A, at, k));
            const double b = convert(conversion, run_factor(run, OPERAND_B, at, k));
            sum = problem->op == OP_ADD ? a + b : run_add_product(run, sum, a, b);
        }
        const double error = run_got(run, index) - run_predict(run, index, sum);
        squares += error * error;
    }
    return sqrt(squares / wrong->count);
}

static bool all_representable(const Run *run, const Suspects *wrong, Format format) {
    for (int i = 0; i < wrong->count; i++) {
        const double got = run_got(run, wrong->indices[i]);
        if (!isfinite(got) || fabs(got) > 0x1p62 || format_round(format, got) != got)
            return false;
    }
    return true;
}

static void explain_integers(const Run *run, const Suspects *wrong, Findings *findings) {
    const Problem *problem = &run->inputs.problem;
    note_evidence(findings, FAULT_PRECISION,
                  "it is right on small numbers and wrong on large ones");
    const Type other = problem->type == TYPE_U8 ? TYPE_I8 : TYPE_U8;
    if (run->inputs.in.bytes == 1 &&
        distance(run, wrong, (Conversion){type_info(other)->format, false}) == 0) {
        note_cause(findings, FAULT_PRECISION, "the bytes are taken as %s (--dtype %s would agree)",
                   other == TYPE_I8 ? "signed" : "unsigned", type_name(other));
        return;
    }
    uint32_t differences = 0;
    for (int i = 0; i < wrong->count; i++) {
        const int64_t index = wrong->indices[i];
        differences |= (uint32_t)(int64_t)run_got(run, index) ^
                       (uint32_t)(int64_t)run_predict(run, index, run_sum(run, index));
    }
    const int right_bits = __builtin_ctz(differences | 1U << 31);
    if (right_bits >= 8)
        note_cause(findings, FAULT_PRECISION,
                   "only the low %d bits are right, so a factor, a product or the sum passes "
                   "through a type of that width",
                   right_bits);
    else
        note_cause(
            findings, FAULT_PRECISION,
            "the sum is kept in floating point, or saturates, where it should wrap in 32 bits");
}

// Names the type that the inputs or the sum pass through, if the results show one.
static bool names_narrow_type(const Run *run, const Suspects *wrong, double error,
                              Findings *findings) {
    const bool whole_inputs = run->inputs.pattern == PATTERN_EXACT;
    if (!whole_inputs && all_representable(run, wrong, type_info(TYPE_I32)->format)) {
        note_cause(findings, FAULT_PRECISION,
                   "every wrong element is a whole number, so the sum is kept in an integer");
        return true;
    }
    for (int i = 0; i < COUNT_OF(narrower_types); i++) {
        const Format format = stored_format(narrower_types[i]);
        const char *name = type_name(narrower_types[i]);
        const char *rounded = format.fraction_bits == 10 ? "tf32 or f16" : name;
        for (int truncates = 0; truncates < 2; truncates++)
            if (distance(run, wrong, (Conversion){format, truncates}) < error / 8) {
                note_cause(findings, FAULT_PRECISION,
                           "the results are those of inputs %s to %s; if that is meant, give that "
                           "--dtype",
                           truncates ? "truncated" : "rounded", rounded);
                return true;
            }
        if (format.fraction_bits < run->inputs.out.fraction_bits &&
            all_representable(run, wrong, format)) {
            note_cause(findings, FAULT_PRECISION,
                       "every wrong element is exactly representable in %s, so the sum is kept in "
                       "that type or passes through it",
                       name);
            return true;
        }
    }
    return false;
}

// Errors are measured against all of C, since the wrong elements may be its smallest.
static double typical_element(const Run *run) {
    const Problem *problem = &run->inputs.problem;
    const int count = suspect_limit(problem);
    double squares = 0;
    for (int i = 0; i < count; i++) {
        const int64_t index =
            (int64_t)(scramble(i) % (uint64_t)problem_elements(problem, OPERAND_C));
        squares += pow(run_predict(run, index, run_sum(run, index)), 2);
    }
    return sqrt(squares / count);
}

bool errors_are_small(const Run *run, const Suspects *wrong) {
    double squares = 0;
    for (int i = 0; i < wrong->count; i++) {
        const int64_t index = wrong->indices[i];
        squares += pow(run_got(run, index) - run_predict(run, index, run_sum(run, index)), 2);
    }
    return sqrt(squares / wrong->count) < SMALL_ERROR * typical_element(run);
}

bool fits_lower_precision(const Run *run, const Suspects *wrong, Findings *findings) {
    const Problem *problem = &run->inputs.problem;
    const Pattern pattern = run->inputs.pattern;
    const bool enough = suspects_suffice(wrong, problem);
    if (format_is_integer(run->inputs.in)) {
        if (enough)
            explain_integers(run, wrong, findings);
        return enough;
    }
    const double error = distance(run, wrong, (Conversion){run->inputs.in, false});
    const double relative = error / typical_element(run);
    if (pattern == PATTERN_EXACT && !(enough && relative < 0.25))
        return false;
    note_evidence(
        findings, FAULT_PRECISION, "it is right on small whole numbers, but on %s inputs %s",
        pattern == PATTERN_EXACT       ? "larger"
        : pattern == PATTERN_PRECISION ? "real"
                                       : pattern_name(pattern),
        isfinite(relative) ? "its errors are too large" : "it has Inf or NaN in the wrong places");
    if (relative < 1 && -log2(relative) < run->inputs.out.fraction_bits)
        note_evidence(findings, FAULT_PRECISION,
                      "about %.0f bits of a wrong element are right, of the %d in %s",
                      -log2(relative), run->inputs.out.fraction_bits + 1, type_name(problem->out));
    if (!enough || problem->k > LONGEST_NAMED_SUM ||
        !names_narrow_type(run, wrong, error, findings))
        note_cause(findings, FAULT_PRECISION, "the products or their sum are kept in less than %s",
                   type_name(type_info(problem->type)->sum));
    return true;
}
