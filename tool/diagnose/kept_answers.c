#include "tool/diagnose/kept_answers.h"

#include "tool/diagnose/checkpoint.h"

// Noise slows either call of a pair alike, so it passes for a cache less than once in 4^PAIRS.
#define PAIRS 12
#define SLOWER_BY 1.5
#define CLOCK_NOISE 20e-6

// NaN if the call fails, which the check will then report.
static double call_seconds(Workbench *bench, Runner *runner, const Inputs *inputs) {
    const Trial call = trial_call(bench, runner, workbench_fill(bench, inputs, bench->sets[0]));
    if (call.outcome == TRIAL_FAULTED)
        checkpoint_crash(&call.why);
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
