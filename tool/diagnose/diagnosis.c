#include "tool/diagnose/diagnosis.h"

#include "tool/base/notice.h"
#include "tool/base/watch.h"
#include "tool/diagnose/checkpoint.h"
#include "tool/diagnose/inquiry.h"
#include "tool/diagnose/sanitizer.h"
#include "tool/diagnose/search.h"
#include "tool/measure/print.h"

#include <inttypes.h>

// Advice is a courtesy, and gets this many workers.
#define ADVICE_DEATH_LIMIT 2

static void advise(Sandbox *sandbox, Subject *subject, Checkpoint *progress) {
    const Launches *launches = search_launches();
    Findings *findings = &progress->findings;
    const Ending ending = progress->attempts[progress->chosen].ending;
    if (!subject_is_inferred(subject) || ending == ATTEMPT_RIGHT || ending == ATTEMPT_STRAYED ||
        found(findings, FAULT_HANG) || sandbox->bench->request.verify == VERIFY_OFF)
        return;
    const Launch *asked = &launches->list[progress->chosen];
    int right = -1;
    // First with the block as it was, so that the advice changes no more than it must.
    for (int any_block = 0; any_block < 2; any_block++)
        for (int i = launches->faithful; i < launches->count && right < 0; i++)
            if (progress->deaths < ADVICE_DEATH_LIMIT &&
                (any_block || dim_equal(launches->list[i].how.block, asked->how.block)))
                right = search_right(sandbox, subject, i, i + 1);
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
static bool launch_is_in_doubt(const Subject *subject, const Checkpoint *progress) {
    const Attempt *chosen = &progress->attempts[progress->chosen];
    return subject_is_inferred(subject) && search_launches()->faithful > 1 &&
           !progress->findings.has_root && !found(&progress->findings, FAULT_LAUNCH) &&
           !*progress->findings.of[FAULT_RACE].place && progress->status != STATUS_TIMEOUT &&
           chosen->ending != ATTEMPT_RIGHT &&
           chosen->closeness < (found(&progress->findings, FAULT_UNWRITTEN) ? 1.5 : 0.9);
}

static void report(const Workbench *bench, const Subject *subject, const Checkpoint *progress,
                   Result *result) {
    const Case *request = &bench->request;
    const Problem *problem = &request->problem;
    const bool is_wrong = progress->status == STATUS_WRONG;
    result->status = progress->status;
    result->error =
        is_wrong && progress->failure.verdict.worst > 1 ? progress->failure.verdict.worst : NAN;
    TEXT_SET(result->detail, "no known kind of fault fits: %s", progress->failure.why.text);
    findings_record(&progress->findings, result);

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
    findings_describe(&progress->findings, text, sizeof text);
    if (is_wrong && !found_any(&progress->findings))
        TEXT_APPEND(text, "\n  %s",
                    progress->inquired
                        ? "None of the known kinds of fault fits the result. A small "
                          "--size with --init seq --print shows it in full."
                        : "The problem is too large for experiments: try a smaller --size.");
    if (is_wrong)
        TEXT_APPEND(text, "\n  In the check, %s.%s", progress->failure.why.text,
                    progress->findings.map);
    if (launch_is_in_doubt(subject, progress))
        TEXT_APPEND(text, "\n  No usual launch was right, and this one came closest. If the kernel "
                          "needs another, give --args, --block, --tile or --grid.");
    if (subject->launch.how.block.x && !strpbrk(subject->launch.how.args, "MNKmnk") &&
        !*progress->findings.of[FAULT_RACE].place)
        TEXT_APPEND(text,
                    "\n  The kernel takes no sizes, so --size must be the one it was written for.");
    notice("%s", text);
}

void diagnose(Workbench *bench, Subject *subject, const Trial *failure, Result *result) {
    Checkpoint *progress = checkpoint();
    watch()->resumable = true;
    if (failure)
        checkpoint_note_failure(failure);
    Sandbox sandbox = sandbox_open(bench, subject);
    if (progress->stage == STAGE_DIAGNOSE) {
        progress->inquired = sandbox_takes_runs(&sandbox);
        if (progress->inquired)
            inquire(&sandbox, subject, &progress->failure, &progress->findings);
        // The check, which prints, was never reached.
        if (bench->request.print && progress->attempts[progress->chosen].ending == ATTEMPT_WRONG) {
            const Trial printed = print_call(bench, subject->runner);
            if (printed.outcome == TRIAL_FAULTED)
                checkpoint_crash(&printed.why);
        }
        if (!found(&progress->findings, FAULT_OUT_OF_BOUNDS) && bench->machine->device.is_gpu)
            try_guard_pages(&sandbox, subject->runner);
        progress->stage = STAGE_ADVISE;
    }
    if (progress->stage == STAGE_ADVISE)
        advise(&sandbox, subject, progress);
    sandbox_close(&sandbox);
    watch()->resumable = false;

    search_use_launch(subject, progress->chosen);
    // Built-in kernels are compiled without line numbers.
    if (subject->kind != SUBJECT_BUILTIN && bench->machine->device.is_gpu)
        sanitizer_locate(&bench->request, subject, progress);
    if (found(&progress->findings, FAULT_OUT_OF_BOUNDS))
        suggest_stray_cause(subject, &bench->request.problem, &progress->findings);
    report(bench, subject, progress, result);
}
