#include "tool/diagnose/launcher_rules.h"

#include "tool/base/watch.h"
#include "tool/diagnose/checkpoint.h"
#include "tool/user/gpu/launcher_runner.h"

#include <stdlib.h>

// Whether a call on other operands comes out wrong once the first call's have been cleared, and
// right once they are back.
static bool reads_first_inputs(Sandbox *sandbox, Runner *runner, const Inputs *inputs) {
    Workbench *bench = sandbox->bench;
    const Inputs zeros = inputs_for(&inputs->problem, PATTERN_ZEROS, 0);
    workbench_fill(bench, &zeros, sandbox->operands);
    if (trial_run(bench, runner, bench->sets[0], PASS_EXACT, POISON_LOUD).outcome != TRIAL_WRONG)
        return false;
    workbench_fill(bench, inputs, sandbox->operands);
    return trial_run(bench, runner, bench->sets[0], PASS_EXACT, POISON_LOUD).outcome ==
           TRIAL_PASSED;
}

Trial takes_new_pointers(Sandbox *sandbox, Runner *runner, Findings *findings) {
    Workbench *bench = sandbox->bench;
    const Inputs inputs = workbench_inputs(bench, PASS_EXACT, POISON_LOUD);
    sandbox_place(sandbox, PLACE_BETWEEN, margins_of(0));
    if (!sandbox->is_open ||
        sandbox_trial(sandbox, runner, PASS_EXACT, POISON_LOUD).outcome != TRIAL_PASSED)
        return (Trial){.outcome = TRIAL_PASSED};
    workbench_fill(bench, &inputs, sandbox->operands);
    void *before = workbench_download(bench, sandbox->operands, OPERAND_C);
    const Trial moved = trial_run(bench, runner, bench->sets[0], PASS_EXACT, POISON_LOUD);
    if (moved.outcome == TRIAL_FAULTED)
        checkpoint_crash(&moved.why);
    void *after = workbench_download(bench, sandbox->operands, OPERAND_C);
    const bool writes_first = memcmp(before, after, problem_bytes(&inputs.problem, OPERAND_C)) != 0;
    free(before);
    free(after);
    if (writes_first)
        note_evidence(
            findings, FAULT_LAUNCH,
            "it keeps its first call's pointers: given another C, it writes to the first");
    else if (moved.outcome == TRIAL_PASSED && reads_first_inputs(sandbox, runner, &inputs))
        note_evidence(
            findings, FAULT_LAUNCH,
            "it keeps its first call's pointers: given another A and B, it reads the first");
    else
        return (Trial){.outcome = TRIAL_PASSED};
    note_cause(findings, FAULT_LAUNCH,
               "a TMA descriptor, a graph or an argument that is made once; the matrices "
               "move from call to call, so make it again whenever a pointer changes");
    return (Trial){TRIAL_WRONG, PASS_EXACT, .why = {.text = "its first call was right"}};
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

Trial keeps_to_its_stream(Workbench *bench, Runner *runner, Findings *findings) {
    Trial trial = fenced_trial(bench, runner, findings);
    // Forked work can happen to end in time, but a recording of the call shows it.
    watch_arm(workbench_timeout(bench), 1);
    if (trial.outcome == TRIAL_PASSED && gpu_leaves_a_fork(runner, bench->sets[0])) {
        trial = (Trial){TRIAL_WRONG, PASS_EXACT, .why = {.text = "C itself was right"}};
        note_evidence(findings, FAULT_LAUNCH,
                      "work is left on another stream, for which the given one never waits");
    }
    watch_disarm();
    if (found(findings, FAULT_LAUNCH))
        note_cause(findings, FAULT_LAUNCH,
                   "a launch that is not on the given stream (call->stream, or in Python the "
                   "current one); another stream must first wait for that one, which must then "
                   "wait for it, through events");
    return trial;
}
