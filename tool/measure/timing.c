#include "tool/measure/timing.h"

#include "lib/base/clock.h"

enum { KERNEL, BASELINE, SIDES };
enum { LEAST_SAMPLES = 3, ATTEMPT_LIMIT = 3 };

// With --seconds 0, enough calls for the final pass to see them run back to back.
#define HASTY_BURST 0.2e-3

typedef struct {
    Workbench *bench;
    double started;
    int sides;
    Runner *runners[SIDES];
    double rough_seconds[SIDES]; // of a call
    Stopwatch stopwatches[SIDES];
} Contest;

// An imitation of another GPU claims no speed, but its calls must still run back to back.
static bool is_hasty(const Workbench *bench) {
    return bench->request.seconds == 0 || bench->machine->device.is_imitation;
}

static bool prepare_side(Contest *contest, int side, bool replay, Reason *why) {
    const Workbench *bench = contest->bench;
    Stopwatch *stopwatch = &contest->stopwatches[side];
    const double rough_seconds = contest->rough_seconds[side];
    stopwatch_destroy(stopwatch);
    if (!is_hasty(bench))
        return stopwatch_fit(bench, contest->runners[side], rough_seconds,
                             sampling_is_sustained(bench) ? SUSTAINED_BURST : RESTED_BURST, replay,
                             stopwatch, why);
    *stopwatch = stopwatch_create(bench, contest->runners[side],
                                  stopwatch_calls(rough_seconds, HASTY_BURST), replay);
    return true;
}

// If either side cannot be replayed from a graph, both are launched directly.
static bool prepare_sides(Contest *contest, bool replay, Reason *why) {
    for (int side = 0; side < contest->sides; side++) {
        if (!prepare_side(contest, side, replay, why))
            return false;
        if (!contest->stopwatches[side].burst) {
            replay = false;
            side = -1;
        }
    }
    return true;
}

// With another A and a fresh C, an answer kept from an earlier call is wrong.
static Trial check_timed_path(Contest *contest, int side) {
    Workbench *bench = contest->bench;
    Runner *runner = contest->runners[side];
    Stopwatch *stopwatch = &contest->stopwatches[side];
    if (bench->request.verify == VERIFY_OFF)
        return (Trial){.outcome = TRIAL_PASSED};
    // With beta, calls that come back to a set would build on each other.
    const int sets = runner->keeps_operands ? 1 : bench->set_count;
    if ((problem_reads_c(&bench->request.problem) || runner->keeps_operands) &&
        stopwatch->calls > sets) {
        stopwatch_destroy(stopwatch);
        *stopwatch = stopwatch_create(bench, runner, sets, stopwatch->replays);
    }
    const Inputs inputs = workbench_inputs(bench, PASS_FINAL, POISON_LOUD);
    const Operands operands =
        workbench_fill(bench, &inputs, bench->sets[(stopwatch->calls - 1) % bench->set_count]);
    Trial fault = {.outcome = TRIAL_FAULTED,
                   .pass = PASS_FINAL,
                   .why = {.text = "it could not be recorded a second time"}};
    runner_arrange(runner, operands, false);
    if (!stopwatch->burst || !stopwatch_read(stopwatch, &fault.seconds, &fault.why))
        return fault;
    runner_arrange(runner, operands, true);
    return trial_judge(bench, operands, PASS_FINAL);
}

static Quota quota_for(const Contest *contest, Timing *timing) {
    return (Quota){LEAST_SAMPLES, is_hasty(contest->bench) ? 0 : contest->bench->request.seconds,
                   &timing->disturbance};
}

static Trial run_rested(Contest *contest, Timing *timing) {
    Trial fault = {.outcome = TRIAL_FAULTED, .pass = PASS_FINAL};
    Reading readings[SIDES];
    // Rested samples hardly vary, so the choice of the baseline may have up to half of the time.
    Quota quota = quota_for(contest, timing);
    quota.seconds -= fmin(quota.seconds / 2, clock_seconds() - contest->started);
    if (!sample_rested(contest->stopwatches, contest->sides, quota, readings, &fault.why))
        return fault;
    timing->kernel = readings[KERNEL];
    if (contest->sides == SIDES) {
        timing->baseline_seconds = readings[BASELINE].seconds;
        timing->speed_up = readings[BASELINE].ratio;
    }
    return check_timed_path(contest, KERNEL);
}

static Trial run_alone(Contest *contest, int side, Timing *timing, Reading *reading) {
    Trial fault = {.outcome = TRIAL_FAULTED, .pass = PASS_FINAL};
    return sample_sustained(&contest->stopwatches[side], quota_for(contest, timing), reading,
                            &fault.why)
               ? check_timed_path(contest, side)
               : fault;
}

static Trial run_sustained(Contest *contest, Timing *timing) {
    const Trial trial = run_alone(contest, KERNEL, timing, &timing->kernel);
    if (trial.outcome != TRIAL_PASSED || contest->sides < SIDES)
        return trial;
    workbench_fill_sets(contest->bench);
    Reading reading = {0};
    const Trial baseline_trial = run_alone(contest, BASELINE, timing, &reading);
    if (baseline_passed(&baseline_trial, &timing->baseline_remark)) {
        timing->baseline_seconds = reading.seconds;
        timing->speed_up = reading.seconds / timing->kernel.seconds;
    }
    return trial;
}

static Trial attempt(Workbench *bench, Runner *runner, double call_seconds, Timing *timing) {
    *timing = (Timing){.baseline_seconds = NAN, .speed_up = NAN};
    Contest contest = {bench, clock_seconds(), 1, {runner}, {call_seconds}, {{0}}};
    Baseline *baseline =
        baseline_is_wanted(bench) ? baseline_choose(bench, &timing->disturbance) : NULL;
    if (baseline) {
        contest.sides = SIDES;
        contest.runners[BASELINE] = &baseline->runner;
        contest.rough_seconds[BASELINE] = baseline->call_seconds;
    }
    timing->baseline_remark = baseline ? baseline->remark : bench->no_baseline;
    workbench_fill_sets(bench);
    Trial trial = {.outcome = TRIAL_FAULTED, .pass = PASS_FINAL};
    if (prepare_sides(&contest, true, &trial.why))
        trial = (sampling_is_sustained(bench) ? run_sustained : run_rested)(&contest, timing);
    timing->replayed = contest.stopwatches[KERNEL].replays;
    for (int side = 0; side < contest.sides; side++)
        stopwatch_destroy(&contest.stopwatches[side]);
    return trial;
}

Trial timing_run(Workbench *bench, Runner *runner, double call_seconds, Timing *timing) {
    bool was_shared = false;
    for (int attempts = 1;; attempts++) {
        const Trial trial = attempt(bench, runner, call_seconds, timing);
        const Disturbance seen = timing->disturbance;
        // A neighbour that is there twice running has come to stay.
        if (trial.outcome != TRIAL_PASSED || !(seen.shared || seen.paused) ||
            (seen.shared && was_shared) || attempts == ATTEMPT_LIMIT)
            return trial;
        was_shared = seen.shared;
    }
}
