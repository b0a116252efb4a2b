#include "tool/diagnose/screening.h"

#include "lib/base/clock.h"
#include "tool/base/watch.h"
#include "tool/diagnose/launcher_rules.h"
#include "tool/diagnose/shapes.h"
#include "tool/user/values.h"
#include "tool/user/wide_integers.h"

#define REPEAT_LIMIT 32
#define REPEAT_SECONDS 0.05
#define PYTHON_UNIT 256

static bool find_candidates(const Workbench *bench, Subject *subject, Reason *why) {
    Candidates *candidates = search_candidates();
    if (subject_is_inferred(subject)) {
        const Survey survey = survey_subject(bench, subject);
        return list_candidates(subject, &bench->machine->device, &survey, candidates, why);
    }
    candidates->faithful = candidates->stated = candidates->count = 1;
    Candidate *only = &candidates->list[0];
    *only = (Candidate){.problem = checkpoint()->asked.problem, .is_sure = true};
    if (subject->kind == SUBJECT_PYTHON && size_is_open(&checkpoint()->asked)) {
        for (int side = 0; side < 3; side++)
            only->order.ties[side] = subject->is_square ? 0 : side;
        only->unit = bench->machine->device.is_gpu ? PYTHON_UNIT : PYTHON_UNIT / 4;
        only->problem = candidate_at_home(only, only->unit);
    }
    return true;
}

// An order that the names contradict is never passed, but neither is a kernel blamed that it suits.
// Only sides that all differ can show that.
static bool is_right_against_its_names(Sandbox *sandbox, Subject *subject, Reason *why) {
    const Candidates *candidates = search_candidates();
    const Problem *problem = &candidates->list[0].problem;
    if (problem->m == problem->n || problem->n == problem->k || problem->m == problem->k)
        return false;
    const int right = search_right(sandbox, subject, candidates->faithful, candidates->stated);
    if (right < 0)
        return false;
    const Candidate *candidate = &candidates->list[right];
    refuse(why,
           "it is right only with --args \"%s\"%s, which its parameters' names contradict: here A "
           "is M x K and B is K x N. If that order is meant, give it. It is ",
           candidate->order.text,
           candidate->problem.column_major != checkpoint()->asked.problem.column_major
               ? " --order col"
               : "");
    signature_describe(&subject->signature, why->text, sizeof why->text);
    return true;
}

static void note_limits(const Subject *subject, const Shapes *shapes, Result *result) {
    const Case *asked = &checkpoint()->asked;
    Arguments arguments;
    Reason why;
    if (*shapes->limits) {
        TEXT_SET(result->limits, "%s", shapes->limits);
        TEXT_SET(result->detail, "%s", shapes->reason);
    }
    args_parse(subject->launch.how.args, &arguments, &why);
    if (signature_has_wide_integers(&subject->signature)) {
        ValueType types[OPERAND_COUNT];
        args_element_types(&arguments, &subject->signature, types);
        note_nearest_types(types[OPERAND_A], types[OPERAND_C], &shapes->problem, result->limits,
                           sizeof result->limits);
    }
    if (shapes->problem.beta == asked->problem.beta)
        return;
    TEXT_APPEND(result->limits, "%s%s", *result->limits ? "; " : "",
                args_use(&arguments, WORD_BETA) ? "no NaN or Inf in C, even at beta 0"
                                                : "C zeroed beforehand");
    TEXT_APPEND(result->detail, "%sit reads C, and so is timed at beta 1",
                *result->detail ? "; " : "");
}

// Settles the problem and the launch. False, with the reason, if the subject is to be skipped.
static bool choose(Sandbox *sandbox, Subject *subject, Shapes *shapes, Reason *why) {
    Checkpoint *progress = checkpoint();
    const Candidates *candidates = search_candidates();
    const bool verifies = progress->asked.verify != VERIFY_OFF;
    const int right = verifies ? search_right(sandbox, subject, 0, candidates->faithful) : -1;
    progress->chosen = right >= 0 ? right : search_closest(sandbox, subject);
    const Candidate *candidate = &candidates->list[progress->chosen];
    const Attempt *attempt = &progress->attempts[progress->chosen];
    if (attempt->ending == ATTEMPT_UNTRIED) {
        const Problem *asked = &progress->asked.problem;
        shapes->problem = candidate->unit
                              ? candidate_at(candidate, (int64_t[]){asked->m, asked->n, asked->n})
                              : candidate->problem;
    } else {
        *shapes = try_shapes(sandbox, subject, candidate, attempt);
    }
    if (shapes->failure == attempt && attempt->closeness < CLOSENESS_EXACT &&
        is_right_against_its_names(sandbox, subject, why))
        return false;
    progress->problem = shapes->problem;
    progress->grid_is_short = shapes->grid_is_short;
    progress->fails_by_scales = shapes->fails_by_scales;
    progress->launch = candidate_launch(candidate, subject, &shapes->problem);
    progress->launch_is_a_guess = shapes->failure == attempt && !candidate->is_sure;
    return true;
}

// A race need not show in every run.
static Trial repeat_exact_pass(Workbench *bench, const Subject *subject) {
    const double end = clock_seconds() + REPEAT_SECONDS;
    Trial trial = {.outcome = TRIAL_PASSED};
    for (int i = 0; i < REPEAT_LIMIT && trial.outcome == TRIAL_PASSED && clock_seconds() < end; i++)
        trial = trial_run(bench, subject->runner, bench->sets[0], PASS_EXACT, POISON_LOUD);
    return trial;
}

static void note_unless_passed(Trial trial) {
    if (trial.outcome != TRIAL_PASSED)
        checkpoint_note_failure(&trial);
}

// The last call may have been under other arguments.
static void note_transfer(Sandbox *sandbox, const Subject *subject) {
    sandbox_place(sandbox, PLACE_BETWEEN, margins_of(0));
    sandbox_trial(sandbox, subject->runner, PASS_EXACT, POISON_LOUD);
    TEXT_SET(checkpoint()->transfer, "%s", subject->transfer);
}

// False, with the reason, if the subject is to be skipped.
static bool screen_user_code(Sandbox *sandbox, Subject *subject, Result *result, Reason *why) {
    Checkpoint *progress = checkpoint();
    Workbench *bench = sandbox->bench;
    const bool verifies = progress->asked.verify != VERIFY_OFF;
    const bool has_rules = verifies && subject->kind == SUBJECT_LAUNCHER;
    Shapes shapes = {0};
    if (!find_candidates(bench, subject, why))
        return false;
    if (progress->stage == STAGE_SCREEN && has_rules) {
        sandbox_refit(sandbox, subject);
        if (!attempt_was_fatal(&progress->attempts[0]))
            note_unless_passed(takes_new_pointers(sandbox, subject->runner, &progress->findings));
    }
    if (progress->stage == STAGE_SCREEN && !choose(sandbox, subject, &shapes, why))
        return false;
    if (subject->declined)
        return refuse(why, "gemmbench_launch does not support this problem");
    if (shapes.failure)
        checkpoint_note_ending(shapes.failure);
    pose(sandbox, subject, &progress->problem, &progress->launch);
    if (shapes.failure && !attempt_was_fatal(shapes.failure) && subject->kind == SUBJECT_FUNCTION &&
        bench->machine->device.is_gpu)
        note_transfer(sandbox, subject);
    if (progress->stage == STAGE_SCREEN && verifies && progress->asked.round != ROUND_HEAT)
        note_unless_passed(repeat_exact_pass(bench, subject));
    if (progress->stage == STAGE_SCREEN &&
        (has_rules ||
         (verifies && subject->kind == SUBJECT_PYTHON && bench->machine->device.is_gpu)))
        note_unless_passed(keeps_to_its_stream(bench, subject->runner, &progress->findings));
    if (progress->stage == STAGE_SCREEN)
        note_limits(subject, &shapes, result);
    subject_note_launch(subject, result);
    result->restated |= !problem_equal(&progress->problem, &progress->asked.problem);
    result->problem = progress->problem;
    return true;
}

Screening screen(Workbench *bench, Subject *subject, Result *result) {
    Checkpoint *progress = checkpoint();
    if (!progress->started) {
        progress->started = true;
        progress->asked = bench->request;
        progress->problem = bench->request.problem;
        progress->launch = subject->launch;
        progress->abort_is_mallocs =
            subject->kind == SUBJECT_FUNCTION && !subject->signature.may_abort;
    }
    checkpoint_resume();
    // The supervisor can report a built-in kernel's hang by itself.
    watch()->resumable = subject->kind != SUBJECT_BUILTIN && progress->stage != STAGE_REPORT;
    Sandbox sandbox = {.bench = bench};
    Reason why;
    const bool judged =
        subject->kind == SUBJECT_BUILTIN || screen_user_code(&sandbox, subject, result, &why);
    sandbox_close(&sandbox);
    if (judged)
        return progress->stage == STAGE_SCREEN ? SCREENING_PASSED : SCREENING_FAILED;
    watch()->resumable = false;
    TEXT_SET(result->detail, "%s", why.text);
    return SCREENING_SKIPPED;
}
