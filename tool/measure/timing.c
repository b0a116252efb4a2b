#include "tool/measure/timing.h"

#include "lib/base/clock.h"
#include "tool/measure/statistics.h"
#include "tool/measure/stopwatch.h"

#include <unistd.h>

enum { KERNEL, BASELINE, SIDES };
enum { LEAST_SAMPLES = 3, SAMPLE_LIMIT = 1 << 16 };

// Bursts are short enough for both sides to meet the same power state.
#define LONGEST_BURST 4e-3
#define SHORTEST_BURST 1e-3
// A call this long needs no warming up beyond its checks.
#define SLOW_CALL 50e-3

// Sizes the burst from a trial burst, unless one call is known to fill it.
static bool prepare(const Workbench *bench, Runner *runner, double call_seconds, bool replay,
                    Stopwatch *stopwatch, Reason *why) {
    const double burst_seconds =
        fmin(LONGEST_BURST, fmax(SHORTEST_BURST, bench->request.seconds / 24));
    *stopwatch = stopwatch_create(bench, runner, 1, replay);
    if (!stopwatch->burst || call_seconds > SLOW_CALL)
        return true;
    if (!stopwatch_read(stopwatch, &call_seconds, why))
        return false;
    // Half of a very short lone call is the cost of launching it.
    const int calls = stopwatch_calls(fmax(call_seconds / 2, call_seconds - 4e-6), burst_seconds);
    if (calls == 1)
        return true;
    stopwatch_destroy(stopwatch);
    *stopwatch = stopwatch_create(bench, runner, calls, replay);
    return !stopwatch->burst || stopwatch_read(stopwatch, &call_seconds, why);
}

// Stops at a side that has no burst. False if a call faulted.
static bool prepare_sides(const Workbench *bench, Runner *const *runners, int sides,
                          double call_seconds, bool replay, Stopwatch *stopwatches, Reason *why) {
    for (int side = 0; side < sides && (side == KERNEL || stopwatches[KERNEL].burst); side++) {
        stopwatch_destroy(&stopwatches[side]);
        if (!prepare(bench, runners[side], side == KERNEL ? call_seconds : 0, replay,
                     &stopwatches[side], why))
            return false;
    }
    return true;
}

// A kernel far faster than cuBLAS draws more power, and would hand it a lowered clock: unrested,
// `split` made cuBLAS's f32 up to 18% slower than it is alone.
#define UNLIKE_SPEED_UP 1.25

static void rest(double seconds) {
    usleep((useconds_t)(fmin(seconds, 0.5) * 1e6));
}

// In the order ABBA, so that a drifting clock costs both sides alike.
static bool take_samples(const Workbench *bench, const Stopwatch *stopwatches, int sides,
                         Timing *timing, Reason *why) {
    static double seconds[SIDES][SAMPLE_LIMIT], ratios[SAMPLE_LIMIT];
    const double end = clock_seconds() + bench->request.seconds;
    int count = 0;
    for (; count < LEAST_SAMPLES || (count < SAMPLE_LIMIT && clock_seconds() < end); count++) {
        for (int turn = 0; turn < sides; turn++) {
            const int side = count % 2 ? sides - 1 - turn : turn;
            if (!stopwatch_read(&stopwatches[side], &seconds[side][count], why))
                return false;
        }
        ratios[count] = seconds[BASELINE][count] / seconds[KERNEL][count];
        if (ratios[count] > UNLIKE_SPEED_UP && sides == SIDES)
            rest(seconds[KERNEL][count] * stopwatches[KERNEL].calls);
    }
    bench->machine->read_sensors(&timing->sensors);
    timing->seconds = median(seconds[KERNEL], count);
    timing->noise_pct = spread_pct(seconds[KERNEL], count);
    timing->baseline_seconds = sides == SIDES ? median(seconds[BASELINE], count) : NAN;
    timing->speed_up = sides == SIDES ? median(ratios, count) : NAN;
    return true;
}

// With another A and a fresh C, an answer kept from an earlier call is wrong.
static Trial check_timed_path(Workbench *bench, Runner *runner, Stopwatch *stopwatch, bool replay) {
    // With beta, calls that come back to a set would build on each other.
    if (bench->request.problem.beta != 0 && stopwatch->calls > bench->set_count) {
        stopwatch_destroy(stopwatch);
        *stopwatch = stopwatch_create(bench, runner, bench->set_count, replay);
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

Trial timing_run(Workbench *bench, Runner *runner, Runner *baseline, double call_seconds,
                 Timing *timing) {
    Runner *const runners[SIDES] = {runner, baseline};
    const int sides = baseline ? SIDES : 1;
    Stopwatch stopwatches[SIDES] = {0};
    Trial trial = {.outcome = TRIAL_FAULTED, .pass = PASS_FINAL};
    workbench_fill_sets(bench);

    // If either side cannot be replayed from a graph, both are launched directly.
    timing->replayed = true;
    bool fit = prepare_sides(bench, runners, sides, call_seconds, true, stopwatches, &trial.why);
    if (fit && !stopwatches[sides - 1].burst) {
        timing->replayed = false;
        fit = prepare_sides(bench, runners, sides, call_seconds, false, stopwatches, &trial.why);
    }
    if (fit && take_samples(bench, stopwatches, sides, timing, &trial.why))
        trial = bench->request.verify == VERIFY_OFF
                    ? (Trial){.outcome = TRIAL_PASSED}
                    : check_timed_path(bench, runner, &stopwatches[KERNEL], timing->replayed);
    for (int side = 0; side < sides; side++)
        stopwatch_destroy(&stopwatches[side]);
    return trial;
}
