#include "tool/diagnose/inquiry.h"

#include "lib/base/clock.h"
#include "tool/base/watch.h"
#include "tool/measure/oracle.h"

#include <stdlib.h>

// For runs that look for a race: at first, and when nothing else has shown.
#define BRIEF_SECONDS 0.05
#define PATIENT_SECONDS 1.0
// No further experiment is started after this.
#define INQUIRY_SECONDS 10

void inquiry_probe(Inquiry *inquiry, double margin) {
    sandbox_run(inquiry->sandbox, inquiry->subject->runner, &inquiry->probe, margins_of(margin));
}

int64_t inquiry_count(const Inquiry *inquiry, int marks, int without) {
    int64_t count = 0;
    for (int64_t i = 0; i < inquiry->elements; i++)
        count += (inquiry->marks[i] & marks) && !(inquiry->marks[i] & without);
    return count;
}

Suspects inquiry_suspects(const Inquiry *inquiry, int marks, int without) {
    const int64_t count = inquiry_count(inquiry, marks, without);
    const int limit = suspect_limit(inquiry->problem);
    const int64_t wanted = MIN(count, limit);
    Suspects suspects = {0};
    // One at random from each equal share, since an even step could keep to one column.
    for (int64_t i = 0, seen = 0; suspects.count < wanted; i++) {
        if (!(inquiry->marks[i] & marks) || (inquiry->marks[i] & without))
            continue;
        const int64_t share = count / wanted, pick = suspects.count;
        if (seen++ == pick * count / wanted + (int64_t)(scramble(pick) % share))
            suspects.indices[suspects.count++] = i;
    }
    return suspects;
}

static void mark_wrong(Inquiry *inquiry, Pass pass, Operands filled) {
    Workbench *bench = inquiry->sandbox->bench;
    const Run *run = &inquiry->base;
    const Tolerance tolerance = tolerance_for(&run->inputs);
    for (Band band = {0}; oracle_next_band(bench, &band);) {
        const int64_t start = band_start(inquiry->problem, band);
        const int64_t count = band_elements(inquiry->problem, band);
        Sums *sums = allocate(count * sizeof *sums);
        bench->machine->copy(sums, oracle_sums(bench, pass, filled, band), count * sizeof *sums);
#pragma omp parallel for if (count > 1 << 18)
        for (int64_t i = start; i < start + count; i++) {
            const Expected expected =
                expected_element(&run->inputs, tolerance, sums[i - start], run_addends(run, i));
            const bool right = error_ratio(run->inputs.out, expected, run_got(run, i)) <= 1;
            inquiry->marks[i] = right ? 0 : MARK_WRONG;
        }
        free(sums);
    }
}

static void run_base(Inquiry *inquiry, Pass pass) {
    Workbench *bench = inquiry->sandbox->bench;
    Run *base = &inquiry->base;
    base->inputs = workbench_inputs(bench, pass, POISON_FINITE);
    const Operands filled = workbench_fill(bench, &base->inputs, bench->sets[0]);
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++)
        bench->machine->copy(base->at[operand], filled.at[operand], run_bytes(base, operand));
    if (inquiry->sandbox->even_bias != 0)
        base->inputs.problem.epilogue = EPILOGUE_NONE;
    run_download_c(base, bench->machine, filled.at[OPERAND_C], base->at[OPERAND_C]);
    if (inquiry->problem->beta == 0)
        run_fill_constant(base, OPERAND_C, 0);
    sandbox_run(inquiry->sandbox, inquiry->subject->runner, base, margins_of(0));
    mark_wrong(inquiry, pass, filled);
}

static bool has_time(const Inquiry *inquiry) {
    return clock_seconds() < inquiry->deadline;
}

static Suspects run_gently(Inquiry *inquiry, const Suspects *suspects) {
    run_fill_gentle(&inquiry->probe);
    inquiry_probe(inquiry, 0);
    return run_mismatches(&inquiry->probe, suspects);
}

// The result is steady and a function of A and B, but the wrong one.
static void explain_values(Inquiry *inquiry, const Suspects *suspects, const Suspects *gentle) {
    Findings *findings = inquiry->findings;
    const double k = (double)inquiry->problem->k;
    if (fits_other_scales(&inquiry->probe, gentle, findings) ||
        fits_other_signs(&inquiry->probe, gentle, findings) ||
        fits_skipped_negatives(&inquiry->probe, gentle, findings) ||
        fits_carried_sum(&inquiry->probe, gentle, findings) ||
        fits_some_terms(&inquiry->base, suspects, findings) ||
        fits_some_terms(&inquiry->probe, gentle, findings) || !has_time(inquiry))
        return;
    double terms = k;
    int64_t element = 0;
    const TermCount count =
        count_terms(inquiry, gentle->count ? gentle : suspects, &terms, &element);
    if (count == COUNT_MEANINGLESS)
        return;
    if (!gentle->count) {
        // Gentle data is sparse and can miss a lost term. A narrow sum stalls at a power of two.
        if (count == COUNT_WRONG && fabs(terms - k) <= k / 8 && exp2(rint(log2(terms))) != terms)
            describe_term_count(inquiry, terms, element);
        else if (!traces_wrong_factor(inquiry, suspects))
            fits_lower_precision(&inquiry->base, suspects, findings);
    } else if (!traces_wrong_factor(inquiry, gentle)) {
        if (count == COUNT_WRONG) {
            describe_term_count(inquiry, terms, element);
        } else if (right_on_constants(inquiry, gentle)) {
            note_evidence(findings, FAULT_WRONG_INDEX,
                          "it is right when all inputs are equal and wrong when they differ, so it "
                          "takes the right number of elements from the wrong places");
            note_cause(findings, FAULT_WRONG_INDEX, "a slip in an index, of a matrix or of a tile");
        }
    }
}

static void explain_exact_pass(Inquiry *inquiry) {
    Findings *findings = inquiry->findings;
    const Suspects suspects = inquiry_suspects(inquiry, MARK_WRONG, MARK_UNWRITTEN);
    if (suspects.count) {
        const Suspects gentle = run_gently(inquiry, &suspects);
        // A mistaken layout of C sends several threads to one element, which is a race too.
        if (!fits_other_layout(&inquiry->probe, &gentle, findings) && !found(findings, FAULT_RACE))
            explain_values(inquiry, &suspects, &gentle);
        return;
    }
    // Terms from beyond the matrices add nothing while the margins are zero, but can be counted.
    const Suspects strays = inquiry_suspects(inquiry, MARK_STRAYS, MARK_UNWRITTEN | MARK_UNSTEADY);
    double terms = 0;
    int64_t element = 0;
    if (strays.count && count_terms(inquiry, &strays, &terms, &element) == COUNT_WRONG)
        describe_term_count(inquiry, terms, element);
}

static void explain_rare_failure(Inquiry *inquiry, const Trial *failure) {
    look_for_race(inquiry, failure->pass == PASS_EXACT ? PATIENT_SECONDS : 0);
    if (!found(inquiry->findings, FAULT_RACE)) {
        note_evidence(inquiry->findings, FAULT_RACE,
                      "it was wrong in one run%s and right in later runs on the same inputs",
                      failure->pass == PASS_FINAL ? ", after the timing," : "");
        note_cause(inquiry->findings, FAULT_RACE,
                   "a rare race, or state that one call leaves behind for the next");
    }
}

// Runs the pass, and gives some of the elements that are wrong in it.
static Suspects wrong_in(Inquiry *inquiry, Pass pass) {
    run_base(inquiry, pass);
    return inquiry_suspects(inquiry, MARK_WRONG, 0);
}

// An element that a person can check by hand, with no poison in it.
static void give_example(Inquiry *inquiry) {
    const Run *probe = &inquiry->probe;
    const Suspects suspects = inquiry_suspects(inquiry, MARK_WRONG, MARK_UNWRITTEN);
    const Suspects wrong = suspects.count ? run_gently(inquiry, &suspects) : suspects;
    const int64_t index = wrong.indices[0];
    if (wrong.count)
        TEXT_SET(inquiry->findings->example, "on small whole numbers, %s is %.9g where %.9g is due",
                 element_name(inquiry->problem, OPERAND_C, index).text, run_got(probe, index),
                 run_predict(probe, index, run_sum(probe, index)));
}

// One large number for a bias lifts every sum above a ReLU, and can be taken off again, which
// leaves a plain product. A narrow C could not hold such sums.
static void explain_under_even_bias(Inquiry *inquiry) {
    const Problem *problem = inquiry->problem;
    if (problem->epilogue == EPILOGUE_BIAS_GELU || inquiry->base.inputs.out.bytes < 4 ||
        !inquiry_count(inquiry, MARK_WRONG, MARK_UNWRITTEN))
        return;
    uint8_t *marks = inquiry->marks;
    inquiry->marks = allocate(inquiry->elements);
    inquiry->sandbox->even_bias = 512 * ceil(sqrt((double)problem->k));
    inquiry->probe.inputs.problem.epilogue = EPILOGUE_NONE;
    run_base(inquiry, PASS_EXACT);
    for (int64_t i = 0; i < inquiry->elements; i++)
        inquiry->marks[i] |= marks[i] & ~MARK_WRONG;
    if (inquiry_count(inquiry, MARK_WRONG, MARK_UNWRITTEN)) {
        explain_exact_pass(inquiry);
    } else if (!found(inquiry->findings, FAULT_RACE)) {
        note_evidence(
            inquiry->findings, FAULT_WRONG_INDEX,
            "it is right when all elements of the bias are equal, and wrong when they differ");
        note_cause(inquiry->findings, FAULT_WRONG_INDEX,
                   "the bias is taken by row in place of by column, or by the position in a tile");
    }
    inquiry->sandbox->even_bias = 0;
    free(inquiry->marks);
    inquiry->marks = marks;
}

static void look_for_brief_race(Inquiry *inquiry) {
    look_for_race(inquiry, BRIEF_SECONDS);
}

static void inquire_on_whole_numbers(Inquiry *inquiry, const Trial *failure) {
    static void (*const experiments[])(Inquiry *) = {
        look_for_changed_inputs, look_for_leftovers, look_for_brief_race,
        look_for_old_c,          look_for_strays,    look_for_unset_shared};
    Findings *findings = inquiry->findings;
    // An activation or a bias would bear out, or hide, any hypothesis about the sums.
    const bool is_plain = !inquiry->problem->epilogue;
    run_base(inquiry, PASS_EXACT);
    for (int i = 0; i < COUNT_OF(experiments) && has_time(inquiry); i++)
        if (is_plain || experiments[i] != look_for_leftovers)
            experiments[i](inquiry);
    // These take few calls, and are the most telling.
    if (!findings->has_root)
        (is_plain ? explain_exact_pass : explain_under_even_bias)(inquiry);
    if (!has_time(inquiry))
        return;
    if (is_plain)
        give_example(inquiry);
    if (found_any(findings) || inquiry_count(inquiry, MARK_WRONG, 0))
        return;
    // Nothing is amiss on whole numbers, so go back to the data on which it failed.
    const Suspects suspects =
        failure->pass == PASS_EXACT ? (Suspects){0} : wrong_in(inquiry, failure->pass);
    if (!suspects.count)
        explain_rare_failure(inquiry, failure);
    else if (is_plain)
        fits_lower_precision(&inquiry->base, &suspects, findings);
}

// It has passed on whole numbers, and small errors need no more experiments to tell what they are.
static bool has_only_small_errors(Inquiry *inquiry, const Trial *failure) {
    if (failure->pass == PASS_EXACT || failure->inputs_changed ||
        type_is_integer(inquiry->problem->type) || inquiry->problem->epilogue)
        return false;
    const Suspects suspects = wrong_in(inquiry, failure->pass);
    return suspects.count && errors_are_small(&inquiry->base, &suspects) &&
           fits_lower_precision(&inquiry->base, &suspects, inquiry->findings);
}

void inquire(Sandbox *sandbox, const Subject *subject, const Trial *failure, Findings *findings) {
    const Inputs inputs = workbench_inputs(sandbox->bench, PASS_EXACT, POISON_FINITE);
    const Problem *problem = &sandbox->bench->request.problem;
    const int64_t elements = problem_elements(problem, OPERAND_C);
    Inquiry inquiry = {sandbox,
                       subject,
                       problem,
                       findings,
                       elements,
                       run_create(&inputs),
                       run_create(&inputs),
                       allocate(elements),
                       clock_seconds() + INQUIRY_SECONDS};
    if (!has_only_small_errors(&inquiry, failure))
        inquire_on_whole_numbers(&inquiry, failure);
    findings->out_of_time = !has_time(&inquiry);
    draw_map(&inquiry);
    run_free(&inquiry.base);
    run_free(&inquiry.probe);
    free(inquiry.marks);
}
