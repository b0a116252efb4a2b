#include "tool/diagnose/kept_answers.h"

#include "tool/diagnose/checkpoint.h"

// Noise slows either call of a pair alike, so it passes for a cache less than once in 4^PAIRS.
#define PAIRS 12
#define SLOWER_BY 1.5
#define CLOCK_NOISE 20e-6

static Trial call_or_crash(const Workbench *bench, Runner *runner, Operands operands) {
    const Trial call = trial_call(bench, runner, operands);
    if (call.outcome == TRIAL_FAULTED)
        checkpoint_crash(&call.why);
    return call;
}

// NaN if the call fails, which the check will then report.
static double call_seconds(Workbench *bench, Runner *runner, const Inputs *inputs) {
    const Trial call = call_or_crash(bench, runner, workbench_fill(bench, inputs, bench->sets[0]));
    return call.outcome == TRIAL_PASSED ? call.seconds : NAN;
}

bool keeps_answers(Workbench *bench, Runner *runner, Reason *why) {
    Inputs inputs = workbench_inputs(bench, PASS_UNIFORM, POISON_LOUD);
    double fresh = 0, repeated = 0;
    for (int pair = 0; pair < PAIRS; pair++) {
        inputs.seed++;
        fresh = call_seconds(bench, runner, &inputs);
        repeated = call_seconds(bench, runner, &inputs);
        if (!(fresh > SLOWER_BY * repeated + CLOCK_NOISE))
            return false;
    }
    refuse(why,
           "it keeps answers, so it cannot be timed: a call takes %.3g ms on new inputs, and %.3g "
           "ms on those of the call before",
           1e3 * fresh, 1e3 * repeated);
    return true;
}

// Whether it is still right for an input that has been cleared since an earlier call.
static bool ignores_input(Workbench *bench, Runner *runner, Operand operand) {
    const Inputs inputs = workbench_inputs(bench, PASS_EXACT, POISON_LOUD);
    const Inputs zeros = inputs_for(&inputs.problem, PATTERN_ZEROS, 0);
    const Operands operands = workbench_fill(bench, &inputs, bench->sets[0]);
    bench->machine->fill(&zeros, operand, operands.at[operand]);
    const bool called = call_or_crash(bench, runner, operands).outcome == TRIAL_PASSED;
    bench->machine->fill(&inputs, operand, operands.at[operand]);
    return called && trial_judge(bench, operands, PASS_EXACT).outcome == TRIAL_PASSED;
}

void look_for_kept_inputs(Workbench *bench, Runner *runner, Findings *findings) {
    const bool a = ignores_input(bench, runner, OPERAND_A),
               b = ignores_input(bench, runner, OPERAND_B);
    if (!a && !b)
        return;
    note_evidence(findings, FAULT_STALE_SUM,
                  "with %s cleared, it still gives the product of an earlier call",
                  a && b ? "A or B"
                  : a    ? "A"
                         : "B");
    note_cause(findings, FAULT_STALE_SUM,
               "%s that is kept from one call to the next; the inputs change in place, so their "
               "addresses and shapes do not tell calls apart",
               a && b ? "a result" : "a copy of that input");
    note_root(findings, FAULT_STALE_SUM);
}
