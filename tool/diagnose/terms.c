// Hypotheses about which terms go into a sum, and what is done with it.
#include "tool/base/watch.h"
#include "tool/diagnose/inquiry.h"

#include <inttypes.h>
#include <stdlib.h>

bool fits_other_scales(const Run *run, const Suspects *wrong, Findings *findings) {
    const Problem *problem = &run->inputs.problem;
    const double alpha = problem->alpha, beta = problem->beta;
    const struct {
        double alpha, beta;
        Fault fault;
        const char *evidence;
    } slips[] = {
        {alpha, 0, FAULT_SCALING, "beta is ignored: C is overwritten"},
        {alpha, 1, FAULT_SCALING, "the old C is added without being scaled by beta"},
        {1, beta, FAULT_SCALING, "alpha is ignored"},
        {1, 0, FAULT_SCALING, "alpha and beta are ignored"},
        {1, 1, FAULT_SCALING, "the plain product is added to the plain C, whatever alpha and beta"},
        {beta, alpha, FAULT_SCALING, "alpha and beta have changed places"},
        {alpha, alpha * beta, FAULT_SCALING, "alpha scales the old C as well as the product"},
        {-alpha, beta, FAULT_SCALING, "the sum has the wrong sign"},
        {alpha * alpha, beta, FAULT_SCALING, "alpha is applied twice"},
        {2 * alpha, beta, FAULT_K_RANGE, "every term is added twice"},
    };
    for (int i = 0; i < COUNT_OF(slips) && suspects_suffice(wrong, problem); i++) {
        Run supposed = *run;
        supposed.inputs.problem.alpha = slips[i].alpha;
        supposed.inputs.problem.beta = slips[i].beta;
        if (slips[i].alpha != 0 && !run_mismatches(&supposed, wrong).count) {
            note_evidence(findings, slips[i].fault, "%s", slips[i].evidence);
            return true;
        }
    }
    return false;
}

bool fits_other_signs(const Run *run, const Suspects *wrong, Findings *findings) {
    static const struct {
        double a, b;
        const char *evidence;
    } slips[] = {{1, -1, "the result is A - B"},
                 {-1, 1, "the result is B - A"},
                 {1, 0, "B is left out"},
                 {0, 1, "A is left out"}};
    const Problem *problem = &run->inputs.problem;
    for (int i = 0;
         i < COUNT_OF(slips) && problem->op == OP_ADD && suspects_suffice(wrong, problem); i++) {
        int fits = 0;
        for (const int64_t *index = wrong->indices; index < wrong->indices + wrong->count;
             index++) {
            const Position at = c_position(problem, *index);
            fits += run_holds(run, *index,
                              slips[i].a * run_factor(run, OPERAND_A, at, 0) +
                                  slips[i].b * run_factor(run, OPERAND_B, at, 0));
        }
        if (fits == wrong->count) {
            note_evidence(findings, FAULT_SCALING, "%s", slips[i].evidence);
            return true;
        }
    }
    return false;
}

static double sum_without_negatives(const Run *run, int64_t index, Operand tested) {
    const Position at = c_position(&run->inputs.problem, index);
    double sum = 0;
    for (int64_t k = 0; k < run->inputs.problem.k; k++)
        if (run_factor(run, tested, at, k) > 0)
            sum = run_add_product(run, sum, run_factor(run, OPERAND_A, at, k),
                                  run_factor(run, OPERAND_B, at, k));
    return sum;
}

bool fits_skipped_negatives(const Run *run, const Suspects *wrong, Findings *findings) {
    const Problem *problem = &run->inputs.problem;
    if (problem->op != OP_GEMM || !suspects_suffice(wrong, problem))
        return false;
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        const int64_t *index = wrong->indices, *end = index + wrong->count;
        while (index < end && run_holds(run, *index, sum_without_negatives(run, *index, operand)))
            index++;
        if (index == end) {
            note_evidence(findings, FAULT_K_RANGE,
                          "every term whose element of %c is negative is left out", 'A' + operand);
            note_cause(findings, FAULT_K_RANGE, "a test for zero that lacks its absolute value");
            return true;
        }
    }
    return false;
}

static bool holds_earlier(const Run *run, const Suspects *wrong, const double *sums, int64_t step) {
    const int64_t elements = problem_elements(&run->inputs.problem, OPERAND_C);
    int fits = 0;
    for (int i = 0; i < wrong->count; i++) {
        const int64_t index = wrong->indices[i], earlier = index - step;
        if (earlier < 0 || earlier >= elements)
            continue;
        const double carried =
            (run_got(run, earlier) - run_predict(run, earlier, 0)) / run->inputs.problem.alpha;
        fits += fabs(carried) < INT32_MAX && run_holds(run, index, sums[i] + carried);
    }
    // A thread's strip may wrap to another row.
    return 5 * fits >= 3 * wrong->count;
}

bool fits_carried_sum(const Run *run, const Suspects *wrong, Findings *findings) {
    const Problem *problem = &run->inputs.problem;
    if (!suspects_suffice(wrong, problem))
        return false;
    double sums[SUSPECT_LIMIT];
    for (int i = 0; i < wrong->count; i++)
        sums[i] = run_sum(run, wrong->indices[i]);
    const struct {
        int64_t step, count;
        const char *unit, *direction;
    } axes[] = {{1, problem->n, "column", "to its left"},
                {problem->n, problem->m, "row", "above it"},
                {problem->m * problem->n, problem->batch, "item", "earlier in the batch"}};
    for (int axis = 0; axis < COUNT_OF(axes); axis++)
        for (int64_t distance = 1; distance < MIN(axes[axis].count, 4097); distance++)
            if (holds_earlier(run, wrong, sums, distance * axes[axis].step)) {
                note_evidence(
                    findings, FAULT_STALE_SUM,
                    "a wrong element holds its own sum plus the value %" PRId64 " %s%s %s",
                    distance, axes[axis].unit, distance > 1 ? "s" : "", axes[axis].direction);
                note_cause(
                    findings, FAULT_STALE_SUM,
                    "the accumulator is cleared once for a thread, not once for each element");
                return true;
            }
    return false;
}

// Each family of selections has a parameter t, from 0 to below K.
typedef enum {
    ONLY_BEFORE, // k < t
    ONLY_FROM,   // k >= t
    ALL_BUT,     // k != t
    IN_STEPS,    // k % p < t - p, where p is the power of two at or below t
    FAMILY_COUNT
} Family;

#define LONGEST_PERIOD 128

static int64_t period_of(int64_t t) {
    return (int64_t)1 << ilogb((double)t);
}

// `before[t]` is the sum of the first t terms.
static double selected_sum(const Run *run, const double *before, Family family, int64_t t) {
    const int64_t k = run->inputs.problem.k;
    if (family == ONLY_BEFORE)
        return before[t];
    const double rest = run_add_product(run, before[k], -1, before[family == ALL_BUT ? t + 1 : t]);
    if (family != IN_STEPS)
        return run_add_product(run, rest, family == ALL_BUT, before[t]);
    double sum = 0;
    for (int64_t period = period_of(t), start = 0; start < k; start += period)
        sum = run_add_product(run, run_add_product(run, sum, -1, before[start]), 1,
                              before[MIN(start + t - period, k)]);
    return sum;
}

static void describe_selection(Family family, int64_t t, int64_t k, Findings *findings) {
    const char *cause = "a condition in the loop over k leaves it out";
    if (family == ONLY_BEFORE) {
        note_evidence(findings, FAULT_K_RANGE,
                      "each wrong element is the sum of only its first %" PRId64
                      " terms, of K = %" PRId64,
                      t, k);
        // t's lowest set bit is the largest tile that it can be a multiple of.
        cause = t == k - 1 && k % 2 == 0 ? "the loop over k stops one short"
                : k - t < (t & -t)
                    ? "the number of tiles is rounded down, so the last, partial one is dropped"
                    : "the loop over k, or over its tiles, has the wrong bound";
    } else if (family == ONLY_FROM) {
        note_evidence(findings, FAULT_K_RANGE,
                      "each wrong element is the sum of only its last %" PRId64
                      " terms, of K = %" PRId64,
                      k - t, k);
        cause = 2 * t >= k ? "the sum is cleared or overwritten inside the loop (= in place of +=)"
                           : "the loop over k, or over its tiles, starts late";
    } else if (family == ALL_BUT) {
        note_evidence(findings, FAULT_K_RANGE, "each wrong element lacks the term k = %" PRId64, t);
    } else {
        note_evidence(findings, FAULT_K_RANGE,
                      "only the first %" PRId64 " of every %" PRId64 " terms along K are summed",
                      t - period_of(t), period_of(t));
        cause = "the loop over k steps further than its body, or the loop within a tile, goes";
    }
    note_cause(findings, FAULT_K_RANGE, "%s", cause);
}

bool fits_some_terms(const Run *run, const Suspects *wrong, Findings *findings) {
    const Problem *problem = &run->inputs.problem;
    const int64_t k = problem->k;
    if (problem->op != OP_GEMM || !suspects_suffice(wrong, problem))
        return false;
    double *before = allocate((k + 1) * sizeof *before);
    bool *refuted = allocate(FAMILY_COUNT * k);
    int64_t survivor = 0;
    for (int i = 0; i < wrong->count && survivor >= 0; i++) {
        const int64_t index = wrong->indices[i];
        const Position at = c_position(problem, index);
        for (int64_t t = 0; t < k; t++)
            before[t + 1] = run_add_product(run, before[t], run_factor(run, OPERAND_A, at, t),
                                            run_factor(run, OPERAND_B, at, t));
        survivor = -1;
        for (int64_t guess = FAMILY_COUNT * k - 1; guess >= 0; guess--) {
            const Family family = (Family)(guess / k);
            const int64_t t = guess % k;
            refuted[guess] = refuted[guess] || t == 0 ||
                             (family == IN_STEPS && t / 2 >= LONGEST_PERIOD) ||
                             (family == IN_STEPS && t == period_of(t)) ||
                             !run_holds(run, index, selected_sum(run, before, family, t));
            survivor = refuted[guess] ? survivor : guess;
        }
    }
    // In a small C, many single terms look alike.
    const bool ambiguous =
        survivor / k == ALL_BUT && memchr(refuted + survivor + 1, false, k - 1 - survivor % k);
    free(before);
    free(refuted);
    if (ambiguous)
        note_evidence(findings, FAULT_K_RANGE, "each wrong element lacks one of its terms");
    else if (survivor >= 0)
        describe_selection((Family)(survivor / k), survivor % k, k, findings);
    return survivor >= 0;
}

static double run_on_constants(Inquiry *inquiry, double a, double b, int64_t element) {
    run_fill_constant(&inquiry->probe, OPERAND_A, a);
    run_fill_constant(&inquiry->probe, OPERAND_B, b);
    run_fill_constant(&inquiry->probe, OPERAND_C, 0);
    inquiry_probe(inquiry, a * b);
    return run_got(&inquiry->probe, element) / inquiry->probe.inputs.problem.alpha;
}

TermCount count_terms(Inquiry *inquiry, const Suspects *suspects, double *terms, int64_t *element) {
    *element = suspects->indices[0];
    if (inquiry->problem->op == OP_ADD)
        return run_on_constants(inquiry, 1, 3, *element) == 4 ? COUNT_RIGHT : COUNT_MEANINGLESS;
    run_on_constants(inquiry, 1, 1, *element);
    const Suspects off = run_mismatches(&inquiry->probe, suspects);
    if (2 * off.count < suspects->count)
        return COUNT_RIGHT;
    *element = off.indices[0];
    const double sum = run_got(&inquiry->probe, *element) / inquiry->probe.inputs.problem.alpha;
    *terms = rint(sum);
    // Only a sum of products vanishes with either factor.
    const bool counts = *terms >= 0 && values_agree(sum, *terms) &&
                        run_on_constants(inquiry, 1, 0, *element) == 0 &&
                        run_on_constants(inquiry, 0, 1, *element) == 0;
    return counts ? COUNT_WRONG : COUNT_MEANINGLESS;
}

bool right_on_constants(Inquiry *inquiry, const Suspects *suspects) {
    const double other = inquiry->probe.inputs.in.lowest < 0 ? -1 : 3;
    for (int swapped = 0; swapped < 2; swapped++) {
        run_on_constants(inquiry, swapped ? other : 2, swapped ? 2 : other, 0);
        if (2 * run_mismatches(&inquiry->probe, suspects).count >= suspects->count)
            return false;
    }
    return true;
}

// What a partial sum that is never cleared adds up to, if it joins the total after each tile.
static bool is_sum_of_partial_sums(double terms, int64_t k) {
    for (int64_t tile = 1; tile < k; tile *= 2) {
        const double whole = (double)(int64_t)((k - 1) / tile);
        if (terms == (double)tile * whole * (whole + 1) / 2 + (double)k)
            return true;
    }
    return false;
}

void describe_term_count(const Inquiry *inquiry, double terms, int64_t element) {
    const Problem *problem = inquiry->problem;
    const double k = (double)problem->k;
    const bool repeats = terms > k && fmod(terms, k) == 0;
    const bool grows = is_sum_of_partial_sums(terms, problem->k);
    const Fault fault = repeats || grows ? FAULT_STALE_SUM : FAULT_K_RANGE;
    note_evidence(inquiry->findings, fault,
                  "with all inputs 1, %s is %.0f, where a sum of K = %.0f terms was due",
                  element_name(problem, OPERAND_C, element).text, terms, k);
    note_cause(inquiry->findings, fault, "%s",
               grows            ? "a tile's partial sum is not cleared before the next tile"
               : repeats        ? "the accumulator is not cleared between one element and the next"
               : terms == k + 1 ? "the loop over k has <= in place of <"
               : terms > k
                   ? "the last tile along K is not cut short or padded with zeros, or tiles overlap"
                   : "the loop over k, or a bounds check within it, leaves terms out");
}
