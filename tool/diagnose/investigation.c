#include "tool/diagnose/investigation.h"

#include "lib/base/clock.h"
#include "tool/base/notice.h"
#include "tool/base/watch.h"
#include "tool/diagnose/inquiry.h"
#include "tool/diagnose/notebook.h"
#include "tool/diagnose/sanitizer.h"
#include "tool/diagnose/search.h"
#include "tool/measure/print.h"
#include "tool/user/gpu/launcher_runner.h"

#include <inttypes.h>

#define REPEAT_LIMIT 32
#define REPEAT_SECONDS 0.05
// Advice is a courtesy, and gets this many workers.
#define ADVICE_DEATH_LIMIT 2

// Records how the subject ended a call, unless an earlier failure is the one to report.
static void fail_with(Notebook *notes, Status status) {
    if (notes->status == STATUS_OK)
        notes->status = status;
}

static void note_ending(Notebook *notes, const Attempt *attempt) {
    Findings *findings = &notes->findings;
    fail_with(notes, attempt->ending == ATTEMPT_HUNG ? STATUS_TIMEOUT : STATUS_CRASHED);
    if (attempt->ending == ATTEMPT_HUNG) {
        note_evidence(findings, FAULT_HANG, "%s", attempt->why);
        note_cause(findings, FAULT_HANG,
                   "a loop whose counter never reaches its bound, or a wait that nothing ends; if "
                   "it is merely slow, --timeout allows more");
    } else if (attempt->ending == ATTEMPT_REFUSED) {
        note_evidence(findings, FAULT_LAUNCH, "the launch is refused: %s", attempt->why);
    } else if (strstr(attempt->why, "misaligned")) {
        note_evidence(findings, FAULT_OUT_OF_BOUNDS, "it crashes on a misaligned address");
        note_cause(findings, FAULT_OUT_OF_BOUNDS,
                   "a vector load or store, such as a float4, where the row length or the offset "
                   "is not a multiple of its size");
    } else if (attempt->ending == ATTEMPT_STRAYED) {
        if (!found(findings, FAULT_OUT_OF_BOUNDS))
            note_evidence(
                findings, FAULT_OUT_OF_BOUNDS,
                "it touches memory outside its matrices, and crashes when that is unmapped");
    } else {
        notes->crashed = true;
        const bool memory =
            strstr(attempt->why, "memory access") || strstr(attempt->why, "address");
        note_evidence(findings, memory ? FAULT_OUT_OF_BOUNDS : FAULT_LAUNCH, "it crashes: %s",
                      attempt->why);
    }
}

static void record_death(Notebook *notes, Death death) {
    Attempt attempt = {.ending = notes->against_guards ? ATTEMPT_STRAYED : ATTEMPT_CRASHED};
    TEXT_SET(attempt.why, "%s",
             *notes->crash.text ? notes->crash.text : "its host code ended the process");
    if (death == DEATH_TIMEOUT) {
        attempt.ending = ATTEMPT_HUNG;
        TEXT_SET(attempt.why, "a launch did not end within %.3g s", watch()->allowed_seconds);
    }
    notes->deaths++;
    notes->crash = (Reason){0};
    notes->against_guards = false;
    if (notes->stage == STAGE_SEARCH || notes->stage == STAGE_SCORE ||
        notes->stage == STAGE_ADVISE) {
        notes->attempts[notes->trying] = attempt;
    } else {
        note_ending(notes, &attempt);
        notes->stage = STAGE_ADVISE;
    }
}

static void choose_launch(Lab *lab, Subject *subject, Notebook *notes) {
    const bool verifies = lab->bench->request.verify != VERIFY_OFF;
    int right = -1;
    if (notes->stage == STAGE_SEARCH && verifies)
        right = search_right(lab, subject, 0, subject->launches->faithful);
    notes->stage = STAGE_SCORE;
    notes->chosen = right >= 0 ? right : search_closest(lab, subject);
    const Attempt *attempt = &notes->attempts[notes->chosen];
    if (attempt->ending == ATTEMPT_RIGHT || attempt->ending == ATTEMPT_UNTRIED) {
        notes->stage = STAGE_CHECK;
    } else if (attempt->ending == ATTEMPT_WRONG) {
        notes->status = STATUS_WRONG;
        notes->failure = (Trial){TRIAL_WRONG, PASS_EXACT, .verdict.worst = attempt->error};
        TEXT_SET(notes->failure.why.text, "%s", attempt->why);
        notes->stage = STAGE_DIAGNOSE;
    } else {
        note_ending(notes, attempt);
        notes->stage = STAGE_ADVISE;
    }
    notes->deaths = 0;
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

// False if it failed.
static bool check(Workbench *bench, Subject *subject, Examination *examine, Result *result) {
    Notebook *notes = notebook();
    Trial trial = {.outcome = TRIAL_PASSED};
    if (subject->launches && bench->request.verify != VERIFY_OFF) {
        trial = repeat_exact_pass(bench, subject);
        if (trial.outcome == TRIAL_PASSED && subject->is_launcher)
            trial = keeps_to_its_stream(bench, subject, &notes->findings);
    }
    if (trial.outcome == TRIAL_PASSED)
        trial = examine(bench, subject, result);
    if (trial.outcome == TRIAL_PASSED)
        return true;
    watch()->resumable = true;
    if (trial.outcome == TRIAL_FAULTED)
        notebook_crash(&trial.why);
    if (trial.outcome == TRIAL_REFUSED) {
        Attempt refusal = {.ending = ATTEMPT_REFUSED};
        TEXT_SET(refusal.why, "%s", trial.why.text);
        note_ending(notes, &refusal);
    } else {
        notes->status = STATUS_WRONG;
        notes->failure = trial;
    }
    notes->stage = found_any(&notes->findings) ? STAGE_REPORT : STAGE_DIAGNOSE;
    return false;
}

static void advise(Lab *lab, Subject *subject, Notebook *notes) {
    const Launches *launches = subject->launches;
    Findings *findings = &notes->findings;
    const Ending ending = notes->attempts[notes->chosen].ending;
    if (!launches || ending == ATTEMPT_RIGHT || ending == ATTEMPT_STRAYED ||
        found(findings, FAULT_HANG) || lab->bench->request.verify == VERIFY_OFF)
        return;
    const Launch *asked = &launches->list[notes->chosen];
    int right = -1;
    // First with the block as it was, so that the advice changes no more than it must.
    for (int any_block = 0; any_block < 2; any_block++)
        for (int i = launches->faithful; i < launches->count && right < 0; i++)
            if (notes->deaths < ADVICE_DEATH_LIMIT &&
                (any_block || dim_equal(launches->list[i].how.block, asked->how.block)))
                right = search_right(lab, subject, i, i + 1);
    if (right < 0)
        return;
    const Launch *better = &launches->list[right];
    char options[512] = "";
    launch_options(asked, better, options, sizeof options);
    if (*findings->short_grid && dim_equal(asked->how.block, better->how.block) &&
        !dim_equal(asked->how.grid, better->how.grid))
        note_evidence(findings, FAULT_LAUNCH, "%s", findings->short_grid);
    note_evidence(findings, FAULT_LAUNCH, "it is right with %s", options);
    *findings->of[FAULT_UNWRITTEN].cause = '\0';
    // A smaller block can also merely hide a missing bounds check.
    if (strcmp(asked->how.args, better->how.args) != 0 ||
        asked->how.shared_bytes != better->how.shared_bytes ||
        (!dim_equal(asked->how.block, better->how.block) && subject->uses_shared))
        note_root(findings, FAULT_LAUNCH);
}

// A result that closely follows the right one, and is all there, vouches for its launch.
static bool launch_is_in_doubt(const Subject *subject, const Notebook *notes) {
    const Attempt *chosen = &notes->attempts[notes->chosen];
    return subject->launches && subject->launches->faithful > 1 && !notes->findings.has_root &&
           !found(&notes->findings, FAULT_LAUNCH) && !*notes->findings.of[FAULT_RACE].place &&
           notes->status != STATUS_TIMEOUT && chosen->ending != ATTEMPT_RIGHT &&
           chosen->closeness < (found(&notes->findings, FAULT_UNWRITTEN) ? 1.5 : 0.9);
}

static void report(const Workbench *bench, const Subject *subject, const Notebook *notes,
                   Result *result) {
    const Case *request = &bench->request;
    const Problem *problem = &request->problem;
    const bool is_wrong = notes->status == STATUS_WRONG;
    result->status = notes->status;
    result->error =
        is_wrong && notes->failure.verdict.worst > 1 ? notes->failure.verdict.worst : NAN;
    TEXT_SET(result->detail, "no known kind of fault fits: %s", notes->failure.why.text);
    findings_record(&notes->findings, result);

    char text[8000];
    TEXT_SET(text, "%s%s%s %s at %s %" PRId64 "x%" PRId64, request->kernel,
             *request->entry ? ":" : "", request->entry, is_wrong ? "is wrong" : "fails",
             type_name(problem->type), problem->m, problem->n);
    if (problem->op == OP_GEMM)
        TEXT_APPEND(text, "x%" PRId64, problem->k);
    if (subject->launch.how.block.x) {
        TEXT_APPEND(text, ", launched as ");
        launch_options(NULL, &subject->launch, text, sizeof text);
    }
    findings_describe(&notes->findings, text, sizeof text);
    if (is_wrong && !found_any(&notes->findings))
        TEXT_APPEND(text, "\n  %s",
                    notes->inquired
                        ? "None of the known kinds of fault fits the result. A small "
                          "--size with --init seq --print shows it in full."
                        : "The problem is too large for experiments: try a smaller --size.");
    if (is_wrong)
        TEXT_APPEND(text, "\n  In the check, %s.%s", notes->failure.why.text, notes->findings.map);
    if (launch_is_in_doubt(subject, notes))
        TEXT_APPEND(text, "\n  No usual launch was right, and this one came closest. If the kernel "
                          "needs another, give --args, --block, --tile or --grid.");
    if (subject->launch.how.block.x && !strpbrk(subject->launch.how.args, "MNKmnk") &&
        !*notes->findings.of[FAULT_RACE].place)
        TEXT_APPEND(text,
                    "\n  The kernel takes no sizes, so --size must be the one it was written for.");
    notice("%s", text);
}

bool investigate(Workbench *bench, Subject *subject, Examination *examine, Result *result) {
    Notebook *notes = notebook();
    if (!notes->started) {
        notes->started = true;
        notes->stage = subject->launches ? STAGE_SEARCH : STAGE_CHECK;
    }
    if (watch()->last_death)
        record_death(notes, watch()->last_death);
    watch()->last_death = DEATH_NONE;
    // The supervisor can report a built-in kernel's hang by itself.
    watch()->resumable = subject->launches || notes->stage != STAGE_CHECK;

    if (subject->launches && notes->stage < STAGE_CHECK) {
        Lab lab = lab_open(bench, subject);
        choose_launch(&lab, subject, notes);
        lab_close(&lab);
    }
    if (subject->declined) {
        watch()->resumable = false;
        TEXT_SET(result->detail, "gemmbench_launch does not support this problem");
        return true;
    }
    subject_use_launch(subject, notes->chosen);
    subject_note_launch(subject, result);
    if (notes->stage == STAGE_CHECK && check(bench, subject, examine, result)) {
        watch()->resumable = false;
        return true;
    }

    Lab lab = lab_open(bench, subject);
    if (notes->stage == STAGE_DIAGNOSE) {
        notes->inquired = lab_takes_runs(&lab);
        if (notes->inquired)
            inquire(&lab, subject, &notes->failure, &notes->findings);
        // The check, which prints, was never reached.
        if (bench->request.print && notes->attempts[notes->chosen].ending == ATTEMPT_WRONG) {
            const Trial printed = print_call(bench, subject->runner);
            if (printed.outcome == TRIAL_FAULTED)
                notebook_crash(&printed.why);
        }
        if (!found(&notes->findings, FAULT_OUT_OF_BOUNDS) && bench->machine->device.is_gpu)
            try_guard_pages(&lab, subject->runner);
        notes->stage = STAGE_ADVISE;
    }
    if (notes->stage == STAGE_ADVISE)
        advise(&lab, subject, notes);
    lab_close(&lab);
    watch()->resumable = false;

    subject_use_launch(subject, notes->chosen);
    // Built-in kernels are compiled without line numbers.
    if (subject->launches && bench->machine->device.is_gpu)
        sanitizer_locate(&bench->request, subject, notes);
    if (found(&notes->findings, FAULT_OUT_OF_BOUNDS))
        suggest_stray_cause(subject, &bench->request.problem, &notes->findings);
    report(bench, subject, notes, result);
    // A wrong kernel may have written anywhere, the kept references included.
    return false;
}
