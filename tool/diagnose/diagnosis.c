#include "tool/diagnose/diagnosis.h"

#include "tool/base/watch.h"
#include "tool/diagnose/checkpoint.h"
#include "tool/diagnose/inquiry.h"
#include "tool/diagnose/sanitizer.h"
#include "tool/diagnose/search.h"
#include "tool/diagnose/verdict.h"
#include "tool/measure/print.h"
#include "tool/user/topics.h"

// Advice is a courtesy, and gets this many workers.
#define ADVICE_DEATH_LIMIT 2

static int count_deaths(int first, int end) {
    int deaths = 0;
    for (int i = first; i < end; i++)
        deaths += attempt_was_fatal(&checkpoint()->attempts[i]);
    return deaths;
}

// A candidate that changes what the user stated and is right on the same problem, or NULL.
static const Candidate *find_better(Sandbox *sandbox, Subject *subject) {
    const Checkpoint *progress = checkpoint();
    const Candidates *candidates = search_candidates();
    // First with the block as it was, so that the advice changes no more than it must.
    for (int any_block = 0; any_block < 2; any_block++)
        for (int i = candidates->stated; i < candidates->count; i++) {
            const Candidate *candidate = &candidates->list[i];
            if (count_deaths(candidates->stated, candidates->count) < ADVICE_DEATH_LIMIT &&
                problem_equal(&candidate->problem, &progress->problem) &&
                (any_block || dim_equal(candidate->tiling.block, progress->launch.how.block)) &&
                search_right(sandbox, subject, i, i + 1) == i)
                return candidate;
        }
    return NULL;
}

static void advise(Sandbox *sandbox, Subject *subject, Checkpoint *progress) {
    Findings *findings = &progress->findings;
    const Ending ending = progress->attempts[progress->chosen].ending;
    if (!subject_is_inferred(subject) || ending == ATTEMPT_RIGHT || ending == ATTEMPT_STRAYED ||
        found(findings, FAULT_HANG) || progress->asked.verify == VERIFY_OFF)
        return;
    const Candidate *candidate = find_better(sandbox, subject);
    if (!candidate)
        return;
    const Launch *asked = &progress->launch,
                 better = candidate_launch(candidate, subject, &progress->problem);
    const bool same_block = dim_equal(asked->how.block, better.how.block);
    char options[512] = "";
    launch_options(asked, &better, options, sizeof options);
    if (*findings->short_grid && same_block && !dim_equal(asked->how.grid, better.how.grid))
        note_evidence(findings, FAULT_LAUNCH, "%s", findings->short_grid);
    note_evidence(findings, FAULT_LAUNCH, "it is right with %s", options);
    *findings->of[FAULT_UNWRITTEN].cause = '\0';
    // A smaller block can also merely hide a missing bounds check.
    if (strcmp(asked->how.args, better.how.args) != 0 ||
        asked->how.shared_bytes != better.how.shared_bytes || (!same_block && subject->uses_shared))
        note_root(findings, FAULT_LAUNCH);
}

static void experiment(Sandbox *sandbox, Subject *subject, Checkpoint *progress) {
    Workbench *bench = sandbox->bench;
    if (progress->failure.rms_too_large) {
        note_evidence(&progress->findings, FAULT_PRECISION, "%s", progress->failure.why.text);
        note_cause(&progress->findings, FAULT_PRECISION,
                   "the factors, their products or the sum lose a few bits on the way");
        return;
    }
    progress->inquired = sandbox_takes_runs(sandbox);
    if (progress->inquired)
        inquire(sandbox, subject, &progress->failure, &progress->findings);
    // The check, which prints, was never reached.
    if (bench->request.print && progress->attempts[progress->chosen].ending == ATTEMPT_WRONG) {
        const Trial printed = print_call(bench, subject->runner);
        if (printed.outcome == TRIAL_FAULTED)
            checkpoint_crash(&printed.why);
    }
    if (!found(&progress->findings, FAULT_OUT_OF_BOUNDS) && progress->failure.pass == PASS_EXACT)
        touch_guard_pages(sandbox, subject->runner);
    if (progress->fails_by_scales && !found_any(&progress->findings)) {
        note_evidence(&progress->findings, FAULT_SCALING,
                      "it is right at this size until alpha and beta change");
        note_cause(&progress->findings, FAULT_SCALING,
                   "some terms or elements, such as those of a remainder loop, are not scaled");
    }
}

// What is known of the user's own host code.
static void note_host_faults(const Subject *subject, Checkpoint *progress) {
    Findings *findings = &progress->findings;
    if (*progress->transfer) {
        // What the kernel made of inputs that never arrived says nothing of it.
        *findings = (Findings){0};
        note_evidence(findings, FAULT_TRANSFER, "%s", progress->transfer);
        note_root(findings, FAULT_TRANSFER);
    }
    if (progress->grid_is_short) {
        note_evidence(findings, FAULT_LAUNCH, "it is right with one more block along each side");
        note_cause(findings, FAULT_LAUNCH,
                   "the grid is rounded down: it needs (size + tile - 1) / tile blocks");
        *findings->of[FAULT_UNWRITTEN].cause = '\0';
    }
    if (subject->kind != SUBJECT_PROGRAM)
        return;
    if (*findings->short_grid) {
        note_evidence(findings, FAULT_LAUNCH, "%s", findings->short_grid);
        *findings->of[FAULT_UNWRITTEN].cause = '\0';
    }
    if (found(findings, FAULT_LAUNCH) && *subject->launch_place)
        TEXT_SET(findings->of[FAULT_LAUNCH].place, "the launch at %s", subject->launch_place);
}

// Its errors look like those of a narrow type.
static void note_fast_algorithm(const Subject *subject, Checkpoint *progress) {
    Findings *findings = &progress->findings;
    const Signature *signature = &subject->signature;
    if (!found(findings, FAULT_PRECISION) || type_is_integer(progress->problem.type) ||
        !(mentions(signature->name, TOPIC_FAST_ALGORITHM) ||
          mentions(signature->comments, TOPIC_FAST_ALGORITHM)))
        return;
    TEXT_SET(findings->of[FAULT_PRECISION].cause,
             "Strassen's and Winograd's methods add elements before multiplying them, which loses "
             "bits even in a correct implementation; --verify off times it all the same");
}

void diagnose(Workbench *bench, Subject *subject, const Trial *failure, Result *result) {
    Checkpoint *progress = checkpoint();
    watch()->resumable = true;
    if (failure)
        checkpoint_note_failure(failure);
    Sandbox sandbox = {.bench = bench};
    if (progress->stage == STAGE_DIAGNOSE) {
        sandbox_refit(&sandbox, subject);
        experiment(&sandbox, subject, progress);
        progress->stage = STAGE_ADVISE;
    }
    if (progress->stage == STAGE_ADVISE)
        advise(&sandbox, subject, progress);
    sandbox_close(&sandbox);
    watch()->resumable = false;

    subject->launch = progress->launch;
    note_host_faults(subject, progress);
    note_fast_algorithm(subject, progress);
    // Built-in kernels are compiled without line numbers, and Python starts too slowly.
    if (subject->kind != SUBJECT_BUILTIN && subject->kind != SUBJECT_PYTHON &&
        bench->machine->device.is_gpu && !no_launch_fits())
        sanitizer_locate(bench, subject, progress);
    if (found(&progress->findings, FAULT_OUT_OF_BOUNDS))
        suggest_stray_cause(subject, &progress->problem, &progress->findings);
    give_verdict(subject, result);
}
