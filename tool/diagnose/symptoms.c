// Changes one thing at a time that should not matter, and sees whether the result follows.
#include "lib/base/clock.h"
#include "tool/base/watch.h"
#include "tool/diagnose/inquiry.h"

#include <inttypes.h>
#include <stdlib.h>

#define RUN_LIMIT 200

static bool same_element(const Run *run, const void *left, const void *right, int64_t index) {
    const int size = run->inputs.out.bytes;
    const Format format = run->inputs.out;
    // The sign of a zero may depend on the order of a sum.
    return !memcmp((const char *)left + index * size, (const char *)right + index * size, size) ||
           element_load(format, left, index) == element_load(format, right, index);
}

// The base run again, into the probe's result. `c` is what C holds before it.
static bool rerun(Inquiry *inquiry, Runner *runner, void *c, Margins margins) {
    Run run = inquiry->base;
    run.at[OPERAND_C] = c ? c : run.at[OPERAND_C];
    run.result = inquiry->probe.result;
    return sandbox_run(inquiry->sandbox, runner, &run, margins);
}

// Marks and counts the elements in which the last rerun differs from the base run.
static int64_t mark_changes(Inquiry *inquiry, int mark, bool only_to_nan) {
    const Run *base = &inquiry->base, *probe = &inquiry->probe;
    int64_t count = 0;
    if (!memcmp(base->result, probe->result, run_bytes(base, OPERAND_C)))
        return 0;
    for (int64_t i = 0; i < inquiry->elements; i++)
        if (!same_element(base, base->result, probe->result, i) &&
            (!only_to_nan || (isnan(run_got(probe, i)) && !isnan(run_got(base, i))))) {
            inquiry->marks[i] |= mark;
            count++;
        }
    return count;
}

void look_for_changed_inputs(Inquiry *inquiry) {
    const Sandbox *sandbox = inquiry->sandbox;
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        const int size = inquiry->base.inputs.in.bytes;
        char *now = workbench_download(sandbox->bench, sandbox->operands, operand);
        const char *was = inquiry->base.at[operand];
        int64_t count = 0, first = 0;
        Position at;
        if (memcmp(now, was, problem_bytes(inquiry->problem, operand)) != 0)
            for (int64_t i = 0; i < problem_span(inquiry->problem, operand); i++)
                if (memcmp(now + i * size, was + i * size, size) != 0 &&
                    locate_element(inquiry->problem, operand, i, &at) && !count++)
                    first = i;
        free(now);
        if (count)
            note_evidence(inquiry->findings, FAULT_WRITES_INPUT,
                          "it changes %" PRId64 " element%s of %c, starting with %s", count,
                          count > 1 ? "s" : "", 'A' + operand,
                          element_name(inquiry->problem, operand, first).text);
    }
    if (found(inquiry->findings, FAULT_WRITES_INPUT)) {
        note_cause(inquiry->findings, FAULT_WRITES_INPUT,
                   "a store through an input's pointer; declare the inputs const, and the compiler "
                   "will point to it");
        note_root(inquiry->findings, FAULT_WRITES_INPUT);
    }
}

// With the probe all zeros, a sum that is kept in shared memory gives back what it found there. A
// tile that is read too early gives products of that instead.
static bool sums_start_from_shared(Inquiry *inquiry) {
    const double stain = 3;
    const Format sum = type_info(type_info(inquiry->problem->type)->sum)->format;
    union {
        double wide;
        float reals[2];
        int32_t integers[2];
        uint64_t bits;
    } word = {0};
    for (int i = 0; i < (int)sizeof word / sum.bytes; i++)
        element_store(sum, &word, i, stain);
    Margins margins = margins_of(0);
    margins.shared = word.bits;
    sandbox_run(inquiry->sandbox, inquiry->subject->runner, &inquiry->probe, margins);
    const double echo = run_predict(&inquiry->probe, 0, stain);
    int64_t echoes = 0;
    for (int64_t i = 0; i < inquiry->elements; i++)
        echoes += run_got(&inquiry->probe, i) == echo;
    if (8 * echoes < inquiry->elements)
        return false;
    note_evidence(
        inquiry->findings, FAULT_STALE_SUM,
        "with A, B and C all zero, the result is whatever shared memory held before the launch");
    note_cause(inquiry->findings, FAULT_STALE_SUM, "a sum in shared memory that is never cleared");
    return true;
}

// Three times, since state that a race merely passes along soon turns to zero.
static bool zeros_give_nonzero(Inquiry *inquiry) {
    int64_t nonzero = 0, first = 0;
    for (int run = 0; run < 3; run++) {
        inquiry_probe(inquiry, 0);
        nonzero = 0;
        for (int64_t i = 0; i < inquiry->elements; i++)
            if (run_got(&inquiry->probe, i) != 0 && !nonzero++)
                first = i;
        if (2 * nonzero < inquiry_count(inquiry, MARK_WRONG, 0) || 8 * nonzero < inquiry->elements)
            return false;
    }
    note_evidence(inquiry->findings, FAULT_STALE_SUM,
                  "with A, B and C all zero, %" PRId64 " of %" PRId64
                  " elements still come out nonzero (%s is %g)",
                  nonzero, inquiry->elements, element_name(inquiry->problem, OPERAND_C, first).text,
                  run_got(&inquiry->probe, first));
    note_cause(inquiry->findings, FAULT_STALE_SUM,
               "a sum that does not start from zero, or a result kept from an earlier call");
    return true;
}

void look_for_leftovers(Inquiry *inquiry) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        run_fill_constant(&inquiry->probe, operand, 0);
    const bool stale = zeros_give_nonzero(inquiry) ||
                       (inquiry->subject->uses_shared && sums_start_from_shared(inquiry));
    if (stale && !inquiry->findings->has_root)
        note_root(inquiry->findings, FAULT_STALE_SUM);
}

void look_for_race(Inquiry *inquiry, double seconds) {
    const Subject *subject = inquiry->subject;
    const double end = clock_seconds() + seconds;
    int64_t plain = 0, staggered = 0;
    if (inquiry->base.inputs.pattern != PATTERN_EXACT)
        return;
    for (int run = 0; run < 2 || (run < RUN_LIMIT && !plain && clock_seconds() < end); run++)
        if (rerun(inquiry, subject->runner, NULL, margins_of(0))) {
            const int64_t changed = mark_changes(inquiry, MARK_UNSTEADY, false);
            plain = MAX(plain, changed);
        }
    for (int run = 0; run < 2 && subject->staggered && !plain && !staggered; run++)
        if (rerun(inquiry, subject->staggered, NULL, margins_of(0)))
            staggered = mark_changes(inquiry, MARK_UNSTEADY, false);
    if (!plain && !staggered)
        return;
    const bool is_cpu_function =
        subject->kind == SUBJECT_FUNCTION && !inquiry->sandbox->bench->machine->device.is_gpu;
    note_evidence(inquiry->findings, FAULT_RACE,
                  "%" PRId64 " of %" PRId64
                  " elements %s, on inputs whose sums are exact in any order",
                  plain + staggered, inquiry->elements,
                  plain             ? "differ from one run to the next"
                  : is_cpu_function ? "change when it is built with little optimisation"
                                    : "change when some warps are held back after each barrier");
    note_cause(inquiry->findings, FAULT_RACE, "%s",
               is_cpu_function
                   ? "a variable that the threads share, such as an inner loop's counter or the "
                     "sum: declare it inside the loop, or list it in private()"
               : subject->uses_shared
                   ? "a missing __syncthreads(): a shared tile needs one after it is filled, and "
                     "another after it is used, before the next fill"
                   : "several threads write one element of C, or add to it without atomics");
}

static void describe_reads_c(Inquiry *inquiry, bool only_nan) {
    note_evidence(
        inquiry->findings, FAULT_READS_C,
        "beta is 0, yet %" PRId64 " of %" PRId64 " elements depend on what C held before%s",
        inquiry_count(inquiry, MARK_READS_C, 0), inquiry->elements,
        inquiry_count(inquiry, MARK_WRONG, 0) ? "" : "; with C zeroed first they are right");
    note_cause(inquiry->findings, FAULT_READS_C, "%s; --beta 1 will time it as it is",
               only_nan ? "beta * C is computed even when beta is 0, and 0 times NaN is NaN"
                        : "it adds into C (+= or an atomic), which nothing has zeroed");
}

// Leaves the result under the finite one in the probe.
static void run_on_two_poisons(Inquiry *inquiry) {
    Run *probe = &inquiry->probe;
    const Run *base = &inquiry->base;
    const bool integers = format_is_integer(probe->inputs.out);
    const size_t bytes = run_bytes(base, OPERAND_C);
    Runner *runner = inquiry->subject->runner;

    run_fill_constant(probe, OPERAND_C, integers ? POISON_LOUD_BITS : NAN);
    const double loud_poison = run_input(probe, OPERAND_C, 0);
    rerun(inquiry, runner, probe->at[OPERAND_C], margins_of(0));
    Run loud = *probe;
    loud.result = memcpy(allocate(bytes), probe->result, bytes);
    run_fill_constant(probe, OPERAND_C, POISON_FINITE_VALUE);
    const double finite_poison = run_input(probe, OPERAND_C, 0);
    rerun(inquiry, runner, probe->at[OPERAND_C], margins_of(0));

#pragma omp parallel for if (inquiry->elements > 1 << 18)
    for (int64_t i = 0; i < inquiry->elements; i++) {
        const double clean = run_got(base, i), first = run_got(&loud, i),
                     second = run_got(probe, i);
        if ((integers ? first == loud_poison : isnan(first)) && second == finite_poison)
            inquiry->marks[i] |= MARK_UNWRITTEN;
        if (integers ? first != clean && second != clean && first != second &&
                           !(inquiry->marks[i] & MARK_UNSTEADY)
                     : isnan(first) && !isnan(clean))
            inquiry->marks[i] |= MARK_READS_C;
    }
    free(loud.result);
}

// Adding a sum of zero also leaves a poison as it was, but no sum of ones is zero.
static void confirm_unwritten(Inquiry *inquiry) {
    const Run *probe = &inquiry->probe;
    run_fill_constant(probe, OPERAND_A, 1);
    run_fill_constant(probe, OPERAND_B, 1);
    run_fill_constant(probe, OPERAND_C, POISON_FINITE_VALUE);
    inquiry_probe(inquiry, 1);
    for (int64_t i = 0; i < inquiry->elements; i++)
        if (inquiry->marks[i] & MARK_UNWRITTEN)
            inquiry->marks[i] &= run_got(probe, i) == run_input(probe, OPERAND_C, i)
                                     ? ~MARK_READS_C
                                     : ~MARK_UNWRITTEN;
}

// A Python function often starts from a C of zeros, and then leaves those in place of a poison.
static void mark_zeros_left(Inquiry *inquiry) {
    run_fill_constant(&inquiry->probe, OPERAND_A, 1);
    run_fill_constant(&inquiry->probe, OPERAND_B, 1);
    inquiry_probe(inquiry, 1);
    for (int64_t i = 0; i < inquiry->elements; i++)
        if (run_got(&inquiry->probe, i) == 0 && run_got(&inquiry->base, i) == 0)
            inquiry->marks[i] |= MARK_UNWRITTEN;
}

void look_for_old_c(Inquiry *inquiry) {
    run_on_two_poisons(inquiry);
    const Suspects some = inquiry_suspects(inquiry, MARK_READS_C, MARK_UNWRITTEN);
    const bool only_nan = some.count && run_got(&inquiry->probe, some.indices[0]) ==
                                            run_got(&inquiry->base, some.indices[0]);
    if (inquiry_count(inquiry, MARK_UNWRITTEN, 0))
        confirm_unwritten(inquiry);
    else if (inquiry->subject->kind == SUBJECT_PYTHON && !inquiry->problem->epilogue &&
             inquiry->problem->beta == 0 && inquiry_count(inquiry, MARK_WRONG, 0))
        mark_zeros_left(inquiry);
    // A race can pass for it: among integers by chance, and otherwise where C is zeroed too late.
    const bool integers = format_is_integer(inquiry->base.inputs.out);
    const int64_t unsteady = inquiry_count(inquiry, MARK_UNSTEADY, 0);
    const int64_t noise = integers || !unsteady ? unsteady : inquiry->elements * 9 / 10;
    const bool reads =
        inquiry->problem->beta == 0 && inquiry_count(inquiry, MARK_READS_C, 0) > noise;
    for (int64_t i = 0; i < inquiry->elements && !reads; i++)
        inquiry->marks[i] &= ~MARK_READS_C;
    if (reads)
        describe_reads_c(inquiry, only_nan);
    if (inquiry_count(inquiry, MARK_UNWRITTEN, 0))
        describe_unwritten(inquiry);
}

static const char *side_name(int side) {
    return side == SIDE_BEFORE  ? "before the start"
           : side == SIDE_AFTER ? "past the end"
                                : "in the padding";
}

static void note_stray_writes(Inquiry *inquiry) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        for (int side = 0; side < SIDE_COUNT; side++) {
            int64_t nearest = 0;
            const int64_t count =
                side == SIDE_PADDING
                    ? sandbox_padding_writes(inquiry->sandbox, operand, &nearest)
                    : sandbox_stray_writes(inquiry->sandbox, operand, side, &nearest);
            const int64_t line = problem_matrix(inquiry->problem, operand).ld;
            inquiry->findings->writes_outside |= count > 0;
            if (count && operand == OPERAND_C && side == SIDE_AFTER)
                inquiry->findings->guards_lines = count % line == 0 || count == line + 1;
            if (count)
                note_evidence(
                    inquiry->findings, FAULT_OUT_OF_BOUNDS,
                    "it writes to %" PRId64 " place%s %s of %c, the nearest at index %" PRId64,
                    count, count > 1 ? "s" : "", side_name(side), 'A' + operand,
                    side == SIDE_BEFORE  ? -1 - nearest
                    : side == SIDE_AFTER ? problem_span(inquiry->problem, operand) + nearest
                                         : nearest);
        }
}

void look_for_strays(Inquiry *inquiry) {
    Findings *findings = inquiry->findings;
    Runner *runner = inquiry->subject->runner;
    // Amid a race, only a NaN is surely the margins' doing.
    const bool only_nan = found(findings, FAULT_RACE);
    // With a finite poison first, since adding to a NaN changes nothing.
    rerun(inquiry, runner, NULL, margins_of(POISON_FINITE_VALUE));
    note_stray_writes(inquiry);
    rerun(inquiry, runner, NULL, margins_of(NAN));
    if (!mark_changes(inquiry, MARK_STRAYS, only_nan))
        return;
    bool placed = false;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        for (int side = 0; side < SIDE_COUNT; side++) {
            if (side == SIDE_PADDING && problem_is_dense(inquiry->problem, operand))
                continue;
            Margins margins = margins_of(0);
            margins.of[operand][side] = NAN;
            rerun(inquiry, runner, NULL, margins);
            const int64_t count = mark_changes(inquiry, MARK_STRAYS, only_nan);
            if (count)
                note_evidence(findings, FAULT_OUT_OF_BOUNDS,
                              "it reads %s of %c, which reaches %" PRId64 " element%s of C",
                              side_name(side), 'A' + operand, count, count > 1 ? "s" : "");
            placed |= count > 0;
        }
    if (!placed)
        note_evidence(findings, FAULT_OUT_OF_BOUNDS,
                      "the result changes with what lies around A and B, so it reads outside both");
}

void look_for_unset_shared(Inquiry *inquiry) {
    Findings *findings = inquiry->findings;
    if (!inquiry->subject->uses_shared || found(findings, FAULT_RACE) ||
        found(findings, FAULT_STALE_SUM))
        return;
    Margins margins = margins_of(0);
    margins.shared = LOUD_SHARED;
    rerun(inquiry, inquiry->subject->runner, NULL, margins);
    const int64_t count = mark_changes(inquiry, MARK_UNSET, false);
    if (!count)
        return;
    note_evidence(findings, FAULT_STALE_SUM,
                  "%" PRId64 " of %" PRId64
                  " elements depend on shared memory that the kernel has not yet written",
                  count, inquiry->elements);
    note_cause(findings, FAULT_STALE_SUM,
               "part of a shared tile is used but never filled, not even with zeros");
}
