#include "tool/measure/trial.h"

#include "lib/base/clock.h"
#include "tool/base/watch.h"
#include "tool/check/groups.h"
#include "tool/measure/oracle.h"

#include <inttypes.h>

// The rms error of fewer elements says too little.
#define RMS_LEAST_ELEMENTS 64

Trial trial_call(const Workbench *bench, Runner *runner, Operands operands) {
    Trial trial = {.outcome = TRIAL_PASSED};
    if (!bench->machine->finish(&trial.why))
        machine_failed("making the inputs failed: %s", trial.why.text);
    runner_arrange(runner, operands, false);
    watch_arm(workbench_timeout(bench), 1);
    const double start = clock_seconds();
    if (!runner->launch(runner, operands, &trial.why))
        trial.outcome = TRIAL_REFUSED;
    if (!bench->machine->finish(&trial.why))
        trial.outcome = TRIAL_FAULTED;
    trial.seconds = clock_seconds() - start;
    watch_disarm();
    if (trial.outcome != TRIAL_FAULTED)
        runner_arrange(runner, operands, true);
    return trial;
}

static void describe_errors(const Workbench *bench, const Inputs *inputs, Trial *trial) {
    const Problem *problem = &inputs->problem;
    const Verdict *verdict = &trial->verdict;
    const Position at = c_position(problem, verdict->first_wrong);
    const bool given = inputs_are_given(inputs);
    const int digits = type_part(problem->out) == TYPE_F64 ? 17 : 10;
    refuse(&trial->why,
           "%" PRId64 " of %" PRId64 " elements are wrong on %s inputs%s; the first is C",
           verdict->wrong, problem_elements(problem, OPERAND_C),
           given ? "your" : pattern_name(inputs->pattern),
           given && inputs->changed_a ? ", with A changed" : "");
    if (problem->batch > 1)
        TEXT_APPEND(trial->why.text, "[%" PRId64 "]", at.item);
    TEXT_APPEND(trial->why.text, "[%" PRId64 "][%" PRId64 "]", at.row, at.column);
    if (problem->groups)
        TEXT_APPEND(trial->why.text, ", in group %d", group_of_row(bench->group_ends, at.row));
    if (type_is_complex(problem->type))
        TEXT_APPEND(trial->why.text, ", in its %s part",
                    verdict->first_part ? "imaginary" : "real");
    TEXT_APPEND(trial->why.text, ": got %.*g and expected %.*g", digits, verdict->first_got, digits,
                verdict->first_expected);
}

// False if no gap was written.
static bool describe_gaps(Trial *trial) {
    for (int operand = OPERAND_C; operand >= OPERAND_A; operand--) {
        const Verdict *gaps = &trial->gaps[operand];
        if (gaps->wrong)
            return !refuse(&trial->why,
                           "it wrote to %" PRId64
                           " places in %c's padding; the first is at index %" PRId64
                           ", which now holds %.10g",
                           gaps->wrong, 'A' + operand, gaps->first_wrong, gaps->first_got);
    }
    return false;
}

// False if the rms error is within its margin, or is not judged.
static bool describe_rms_error(const Problem *problem, Trial *trial) {
    Verdict *verdict = &trial->verdict;
    if (problem_elements(problem, OPERAND_C) < RMS_LEAST_ELEMENTS ||
        !(verdict->plain_squared_error > 0))
        return false;
    const double times = sqrt(verdict->squared_error / verdict->plain_squared_error);
    trial->rms_too_large = times > RMS_MARGIN;
    if (trial->rms_too_large) {
        verdict->worst = times / RMS_MARGIN;
        refuse(&trial->why,
               "its relative rms error on uniform inputs is %.2g, which is %.1f times that of a "
               "plain in-order %s sum; the limit is %d times",
               trial_rms_error(trial), times, type_name(problem->type), RMS_MARGIN);
    }
    return trial->rms_too_large;
}

Trial trial_judge(Workbench *bench, Operands operands, Pass pass) {
    const Machine *machine = bench->machine;
    const Inputs inputs = workbench_inputs(bench, pass, POISON_LOUD);
    Trial trial = {.pass = pass};
    trial.inputs_changed = workbench_restore_inputs(bench, &inputs, operands, trial.gaps);
    for (Band band = {0}; oracle_next_band(bench, &band);) {
        const Comparison comparison = {inputs, tolerance_for(&inputs), band,
                                       oracle_sums(bench, pass, operands, band),
                                       operands.at[OPERAND_C]};
        machine->compare(&comparison, &trial.verdict);
    }
    trial.outcome = TRIAL_WRONG;
    if (trial.inputs_changed)
        refuse(&trial.why, "it changed %" PRId64 " elements of its inputs", trial.inputs_changed);
    else if (trial.verdict.wrong)
        describe_errors(bench, &inputs, &trial);
    else if (!describe_gaps(&trial) && !describe_rms_error(&inputs.problem, &trial))
        trial.outcome = TRIAL_PASSED;
    return trial;
}

Trial trial_run(Workbench *bench, Runner *runner, Operands operands, Pass pass, Poison poison) {
    const Inputs inputs = workbench_inputs(bench, pass, poison);
    operands = workbench_fill(bench, &inputs, operands);
    const Trial call = trial_call(bench, runner, operands);
    Trial trial = call.outcome == TRIAL_PASSED && bench->request.verify != VERIFY_OFF
                      ? trial_judge(bench, operands, pass)
                      : call;
    trial.pass = pass;
    trial.seconds = call.seconds;
    return trial;
}

Trial trial_before_timing(Workbench *bench, Runner *runner) {
    Trial trial = trial_run(bench, runner, bench->sets[0], PASS_EXACT, POISON_LOUD);
    if (trial.outcome != TRIAL_PASSED || bench->request.verify == VERIFY_OFF)
        return trial;
    for (Pass pass = PASS_EXACT; pass < PASS_FINAL && trial.outcome == TRIAL_PASSED; pass++) {
        if (!workbench_has_pass(bench, pass))
            continue;
        const Trial last = trial;
        trial = trial_run(bench, runner, bench->sets[0], pass,
                          pass == PASS_EXACT ? POISON_FINITE : POISON_LOUD);
        trial.seconds = fmin(trial.seconds, last.seconds);
        trial.verdict.worst = fmax(trial.verdict.worst, last.verdict.worst);
    }
    return trial;
}

double trial_rms_error(const Trial *trial) {
    const double error = sqrt(trial->verdict.squared_error / trial->verdict.squared_expected);
    return isfinite(error) && isfinite(trial->verdict.squared_expected) ? error : NAN;
}
