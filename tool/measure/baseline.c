#include "tool/measure/baseline.h"

#include "tool/base/watch.h"
#include "tool/machine/gpu/cublas.h"
#include "tool/measure/stopwatch.h"
#include "tool/measure/trial.h"

#include <stdlib.h>

#define HEAT_SECONDS 0.5e-3
// One cold call is a rough guide: only candidates this much slower than the best are out at once.
#define CONTENDER_MARGIN 1.5

typedef struct {
    Runner *runner;
    double seconds; // for a call
} Candidate;

static int fastest_first(const void *left, const void *right) {
    const double a = ((const Candidate *)left)->seconds, b = ((const Candidate *)right)->seconds;
    return (a > b) - (a < b);
}

static double read_or_fail(const Stopwatch *stopwatch) {
    double seconds;
    Reason why;
    if (!stopwatch_read(stopwatch, &seconds, &why))
        machine_failed("cuBLAS failed: %s", why.text);
    return seconds;
}

// Infinite where cuBLAS refuses the call.
static double time_one_call(Workbench *bench, Runner *runner) {
    const Trial trial = trial_call(bench, runner, bench->sets[0]);
    if (trial.outcome == TRIAL_FAULTED)
        machine_failed("cuBLAS failed: %s", trial.why.text);
    if (trial.outcome == TRIAL_REFUSED)
        return INFINITY;
    Stopwatch stopwatch = stopwatch_create(bench, runner, 1, false);
    const double seconds = read_or_fail(&stopwatch);
    stopwatch_destroy(&stopwatch);
    return seconds;
}

// Forwards and then backwards, so that a GPU that is heating up favours none of them.
static void race(const Workbench *bench, Candidate *candidates, int count) {
    Stopwatch stopwatches[CANDIDATE_LIMIT];
    const int calls = stopwatch_calls(candidates[0].seconds, HEAT_SECONDS);
    const int laps = candidates[0].seconds > 10 * HEAT_SECONDS ? 2 : 4;
    for (int i = 0; i < count; i++) {
        stopwatches[i] = stopwatch_create(bench, candidates[i].runner, calls, true);
        if (!stopwatches[i].burst)
            stopwatches[i] = stopwatch_create(bench, candidates[i].runner, calls, false);
        candidates[i].seconds = 0;
    }
    for (int lap = 0; lap < laps; lap++)
        for (int turn = 0; turn < count; turn++) {
            const int i = lap % 2 ? count - 1 - turn : turn;
            candidates[i].seconds += read_or_fail(&stopwatches[i]) / laps;
        }
    for (int i = 0; i < count; i++)
        stopwatch_destroy(&stopwatches[i]);
    qsort(candidates, count, sizeof *candidates, fastest_first);
}

static void rank(Workbench *bench, Candidate *candidates, int count) {
    // What a lone launch may cost beyond its kernel.
    const double launch_seconds = 10e-6;
    workbench_fill_sets(bench);
    for (int i = 0; i < count; i++)
        candidates[i].seconds = time_one_call(bench, candidates[i].runner);
    qsort(candidates, count, sizeof *candidates, fastest_first);
    int contenders = 0;
    while (contenders < count && candidates[contenders].seconds <
                                     CONTENDER_MARGIN * candidates[0].seconds + launch_seconds)
        contenders++;
    if (contenders > 1)
        race(bench, candidates, contenders);
}

static bool passes(Workbench *bench, Runner *runner) {
    Trial trial = trial_before_timing(bench, runner);
    if (trial.outcome == TRIAL_PASSED)
        trial = trial_run(bench, runner, bench->sets[0], PASS_FINAL, POISON_LOUD);
    bench->baseline_rms_error = trial_rms_error(&trial);
    return trial.outcome == TRIAL_PASSED ||
           refuse(&bench->no_baseline, "cuBLAS fails the check: %s", trial.why.text);
}

Runner *baseline_for(Workbench *bench) {
    if (bench->baseline_sought || !bench->machine->device.is_gpu)
        return bench->baseline;
    bench->baseline_sought = true;
    const Problem *problem = &bench->request.problem;
    refuse(&bench->no_baseline, "cuBLAS has no call for %s %s at this size",
           type_name(problem->type), problem_layout(problem));

    Runner *runners[CANDIDATE_LIMIT];
    Candidate candidates[CANDIDATE_LIMIT];
    const int count = gpu_cublas_runners(problem, runners, &bench->no_baseline);
    for (int i = 0; i < count; i++)
        candidates[i].runner = runners[i];
    if (count)
        rank(bench, candidates, count);
    for (int i = 0; i < count; i++) {
        Runner *runner = candidates[i].runner;
        if (!bench->baseline && isfinite(candidates[i].seconds) && passes(bench, runner))
            bench->baseline = runner;
        else
            runner->destroy(runner);
    }
    return bench->baseline;
}
