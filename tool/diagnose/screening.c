#include "tool/diagnose/screening.h"

#include "lib/base/clock.h"
#include "tool/base/watch.h"
#include "tool/diagnose/checkpoint.h"
#include "tool/diagnose/search.h"
#include "tool/user/gpu/launcher_runner.h"

#define REPEAT_LIMIT 32
#define REPEAT_SECONDS 0.05

static void choose_launch(Sandbox *sandbox, Subject *subject, Checkpoint *progress) {
    const bool verifies = sandbox->bench->request.verify != VERIFY_OFF;
    int right = -1;
    if (progress->stage == STAGE_SEARCH && verifies)
        right = search_right(sandbox, subject, 0, search_launches()->faithful);
    progress->stage = STAGE_SCORE;
    progress->chosen = right >= 0 ? right : search_closest(sandbox, subject);
    const Attempt *attempt = &progress->attempts[progress->chosen];
    if (attempt->ending == ATTEMPT_RIGHT || attempt->ending == ATTEMPT_UNTRIED) {
        progress->stage = STAGE_CHECK;
    } else if (attempt->ending == ATTEMPT_WRONG) {
        progress->status = STATUS_WRONG;
        progress->failure = (Trial){TRIAL_WRONG, PASS_EXACT, .verdict.worst = attempt->error};
        TEXT_SET(progress->failure.why.text, "%s", attempt->why);
        progress->stage = STAGE_DIAGNOSE;
    } else {
        checkpoint_note_ending(attempt);
        progress->stage = STAGE_ADVISE;
    }
    progress->deaths = 0;
}

// A race need not show in every run.
static Trial repeat_exact_pass(Workbench *bench, const Subject *subject) {
    const double end = clock_seconds() + REPEAT_SECONDS;
    Trial trial = {.outcome = TRIAL_PASSED};
    for (int i = 0; i < REPEAT_LIMIT && trial.outcome == TRIAL_PASSED && clock_seconds() < end; i++)
        trial = trial_run(bench, subject->runner, bench->sets[0], PASS_EXACT, POISON_LOUD);
    return trial;
}

static Trial fenced_trial(Workbench *bench, Runner *runner, Findings *findings) {
    Runner *fenced = gpu_fenced_runner(runner, &bench->request.problem);
    if (!fenced)
        return (Trial){.outcome = TRIAL_PASSED};
    const Trial trial = trial_run(bench, fenced, bench->sets[0], PASS_EXACT, POISON_LOUD);
    // Twice, or it is a race.
    if (trial.outcome == TRIAL_WRONG &&
        trial_run(bench, fenced, bench->sets[0], PASS_EXACT, POISON_LOUD).outcome == TRIAL_WRONG)
        note_evidence(findings, FAULT_LAUNCH,
                      "work is left on another stream: C is right once the whole GPU is idle, but "
                      "not in the order of the stream that it was given");
    fenced->destroy(fenced);
    return trial;
}

static Trial keeps_to_its_stream(Workbench *bench, const Subject *subject, Findings *findings) {
    Trial trial = fenced_trial(bench, subject->runner, findings);
    // Forked work can happen to end in time, but a recording of the call shows it.
    watch_arm(workbench_timeout(bench), 1);
    if (trial.outcome == TRIAL_PASSED && gpu_leaves_a_fork(subject->runner, bench->sets[0])) {
        trial = (Trial){TRIAL_WRONG, PASS_EXACT, .why = {.text = "C itself was right"}};
        note_evidence(findings, FAULT_LAUNCH,
                      "work is left on another stream, for which the given one never waits");
    }
    watch_disarm();
    if (found(findings, FAULT_LAUNCH))
        note_cause(findings, FAULT_LAUNCH,
                   "a launch that is not on call->stream; another stream must first wait for that "
                   "one, which must then wait for it, through events");
    return trial;
}

static Screening skip(Result *result, const char *why) {
    watch()->resumable = false;
    TEXT_SET(result->detail, "%s", why);
    return SCREENING_SKIPPED;
}

Screening screen(Workbench *bench, Subject *subject, Result *result) {
    Checkpoint *progress = checkpoint();
    const bool built_in = subject->kind == SUBJECT_BUILTIN;
    if (!progress->started)
        progress->stage = built_in ? STAGE_CHECK : STAGE_SEARCH;
    progress->started = true;
    checkpoint_resume();
    // The supervisor can report a built-in kernel's hang by itself.
    watch()->resumable = !built_in;

    Launches *launches = search_launches();
    Reason why;
    *launches = (Launches){1, 1, {subject->launch}};
    if (subject_is_inferred(subject) && !infer_launches(&bench->request, &subject->signature,
                                                        subject->static_shared, launches, &why))
        return skip(result, why.text);
    if (progress->stage < STAGE_CHECK) {
        search_use_launch(subject, 0);
        Sandbox sandbox = sandbox_open(bench, subject);
        choose_launch(&sandbox, subject, progress);
        sandbox_close(&sandbox);
    }
    if (subject->declined)
        return skip(result, "gemmbench_launch does not support this problem");
    search_use_launch(subject, progress->chosen);
    subject_note_launch(subject, result);
    if (progress->stage == STAGE_CHECK && !built_in && bench->request.verify != VERIFY_OFF) {
        Trial trial = repeat_exact_pass(bench, subject);
        if (trial.outcome == TRIAL_PASSED && subject->kind == SUBJECT_LAUNCHER)
            trial = keeps_to_its_stream(bench, subject, &progress->findings);
        if (trial.outcome != TRIAL_PASSED)
            checkpoint_note_failure(&trial);
    }
    return progress->stage == STAGE_CHECK ? SCREENING_PASSED : SCREENING_FAILED;
}
