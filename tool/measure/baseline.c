#include "tool/measure/baseline.h"

#include "tool/base/watch.h"
#include "tool/machine/gpu/cublas.h"

#include <stdlib.h>

// The choice has up to three stages: one call of each candidate, a race in rested bursts, and for
// the sustained state a final in which each runs alone.
#define RACE_BURST 0.5e-3
#define FINAL_SECONDS 0.1 // for each finalist; a case that asks for less has no final
// Of a lag in rested bursts, a thrifty kernel makes up only a few percent at the power limit.
#define FINAL_MARGIN 1.04
enum { FINALIST_LIMIT = 3 };

typedef struct {
    Runner *runner;
    double seconds; // for a call, in the last stage that it reached
    bool is_checked;
    double rms_error;
} Candidate;

typedef struct {
    Baseline baseline;
    Candidate candidates[CANDIDATE_LIMIT]; // fastest first
    int count;
    bool replay;
    Runner *chosen;
    // What the choice holds for.
    enum { FIT_FOR_NOTHING, FIT_FOR_HASTE, FIT_FOR_RESTED, FIT_FOR_SUSTAINED } fitness;
} Field;

static bool launch_chosen(Runner *runner, Operands operands, Reason *why) {
    Runner *chosen = ((Field *)runner)->chosen;
    return chosen->launch(chosen, operands, why);
}

static void destroy_field(Runner *runner) {
    Field *field = (Field *)runner;
    for (int i = 0; i < field->count; i++)
        field->candidates[i].runner->destroy(field->candidates[i].runner);
    free(field);
}

bool baseline_passed(const Trial *trial, Reason *why) {
    if (trial->outcome == TRIAL_FAULTED)
        machine_failed("cuBLAS failed: %s", trial->why.text);
    return trial->outcome == TRIAL_PASSED ||
           refuse(why, "cuBLAS fails the check: %s", trial->why.text);
}

// False where cuBLAS refuses the call. Recording a call loads its kernel without running it.
static bool launches(Workbench *bench, Field *field, Runner *runner) {
    Stopwatch stopwatch = stopwatch_create(bench, runner, 1, true);
    const bool recorded = stopwatch.burst;
    stopwatch_destroy(&stopwatch);
    if (recorded)
        return true;
    const Trial trial = trial_call(bench, runner, bench->sets[0]);
    field->replay &= trial.outcome != TRIAL_PASSED;
    return baseline_passed(&trial, &(Reason){0});
}

void baseline_adopt(Workbench *bench, Runner *const *runners, int count) {
    Field *field = allocate(sizeof *field);
    field->baseline.runner = (Runner){.launch = launch_chosen, .destroy = destroy_field};
    field->replay = true;
    for (int i = 0; i < count; i++)
        if (launches(bench, field, runners[i]))
            field->candidates[field->count++].runner = runners[i];
        else
            runners[i]->destroy(runners[i]);
    bench->baseline_sought = true;
    bench->baseline = &field->baseline.runner;
}

bool baseline_is_wanted(const Workbench *bench) {
    return !bench->machine->device.is_imitation && !bench->request.is_experiment;
}

void baseline_seek(Workbench *bench) {
    if (bench->baseline_sought || !bench->machine->device.is_gpu)
        return;
    const Problem *problem = &bench->request.problem;
    refuse(&bench->no_baseline, "cuBLAS has no %scall for %s %s at this size and alignment",
           problem->epilogue == EPILOGUE_NONE ? "" : "fused ", type_name(problem->type),
           problem_layout(problem));
    Runner *runners[CANDIDATE_LIMIT];
    baseline_adopt(bench, runners, gpu_cublas_runners(problem, runners, &bench->no_baseline));
}

static int fastest_first(const void *left, const void *right) {
    const double a = ((const Candidate *)left)->seconds, b = ((const Candidate *)right)->seconds;
    return (a > b) - (a < b);
}

static Stopwatch open_stopwatch(const Workbench *bench, const Field *field, int index, int calls) {
    const Stopwatch stopwatch =
        stopwatch_create(bench, field->candidates[index].runner, calls, field->replay);
    if (!stopwatch.burst)
        machine_failed("cuBLAS failed: a call could not be recorded a second time");
    return stopwatch;
}

// Times the first `count` candidates in rested bursts, and puts those in order.
static void race(const Workbench *bench, Field *field, int count, int calls, Quota quota) {
    Stopwatch stopwatches[CANDIDATE_LIMIT] = {0};
    Reading readings[CANDIDATE_LIMIT];
    Reason why;
    for (int i = 0; i < count; i++)
        stopwatches[i] = open_stopwatch(bench, field, i, calls);
    if (!sample_rested(stopwatches, count, quota, readings, &why))
        machine_failed("cuBLAS failed: %s", why.text);
    for (int i = 0; i < count; i++) {
        field->candidates[i].seconds = readings[i].seconds;
        stopwatch_destroy(&stopwatches[i]);
    }
    qsort(field->candidates, count, sizeof(Candidate), fastest_first);
}

// None is faster sustained than rested, so the final ends once the rest cannot catch up.
static void run_final(const Workbench *bench, Field *field, int finalists, Quota quota) {
    double best = INFINITY;
    int count = 0;
    for (; count < finalists && field->candidates[count].seconds < best; count++) {
        Candidate *candidate = &field->candidates[count];
        Stopwatch stopwatch = open_stopwatch(bench, field, count,
                                             stopwatch_calls(candidate->seconds, SUSTAINED_BURST));
        Reading reading;
        Reason why;
        if (!sample_sustained(&stopwatch, quota, &reading, &why))
            machine_failed("cuBLAS failed: %s", why.text);
        stopwatch_destroy(&stopwatch);
        candidate->seconds = reading.seconds;
        best = fmin(best, reading.seconds);
    }
    qsort(field->candidates, count, sizeof(Candidate), fastest_first);
}

static int count_within(const Field *field, int limit, double seconds) {
    int count = 0;
    while (count < limit && field->candidates[count].seconds <= seconds)
        count++;
    return count;
}

static bool has_final(const Workbench *bench) {
    return sampling_is_sustained(bench) && bench->request.seconds >= FINAL_SECONDS;
}

static void rank(Workbench *bench, Field *field, Disturbance *disturbance) {
    const Candidate *best = field->candidates;
    workbench_fill_sets(bench);
    race(bench, field, field->count, 1, (Quota){1, 0, disturbance});
    if (bench->request.seconds == 0)
        return;
    // One call is a rough guide, the more so the shorter it is.
    const double doubt = fmin(0.5 * best->seconds, 100e-6 + 0.08 * best->seconds) + 10e-6;
    const int racers = count_within(field, field->count, best->seconds + doubt);
    if (racers > 1)
        race(bench, field, racers, stopwatch_calls(best->seconds, RACE_BURST),
             (Quota){best->seconds > 2 * RACE_BURST ? 2 : 3, 0, disturbance});
    const int finalists =
        count_within(field, MIN(field->count, FINALIST_LIMIT), FINAL_MARGIN * best->seconds);
    if (finalists > 1 && has_final(bench))
        run_final(bench, field, finalists, (Quota){3, FINAL_SECONDS, disturbance});
}

static bool is_right(Workbench *bench, Candidate *candidate) {
    if (!candidate->is_checked) {
        Trial trial = trial_before_timing(bench, candidate->runner);
        if (trial.outcome == TRIAL_PASSED)
            trial = trial_run(bench, candidate->runner, bench->sets[0], PASS_FINAL, POISON_LOUD);
        candidate->rms_error = trial_rms_error(&trial);
        candidate->is_checked = baseline_passed(&trial, &bench->no_baseline);
    }
    return candidate->is_checked;
}

// A wrong candidate leaves the field. False if none is left.
static bool choose_first_right(Workbench *bench, Field *field) {
    Candidate *first = field->candidates;
    while (field->count && !is_right(bench, first)) {
        refuse(&field->baseline.remark, "a slower baseline is used, as the fastest call of %s",
               bench->no_baseline.text);
        first->runner->destroy(first->runner);
        memmove(first, first + 1, --field->count * sizeof *first);
    }
    field->chosen = first->runner;
    field->baseline.call_seconds = first->seconds;
    bench->baseline_rms_error = first->rms_error;
    return field->count;
}

Baseline *baseline_choose(Workbench *bench, Disturbance *disturbance) {
    baseline_seek(bench);
    Field *field = (Field *)bench->baseline;
    if (!field || !field->count)
        return NULL;
    const unsigned needed = bench->request.seconds == 0 ? FIT_FOR_HASTE
                            : has_final(bench)          ? FIT_FOR_SUSTAINED
                                                        : FIT_FOR_RESTED;
    if (field->fitness != needed) {
        rank(bench, field, disturbance);
        field->fitness = disturbance->shared || disturbance->paused ? FIT_FOR_NOTHING : needed;
    }
    return choose_first_right(bench, field) ? &field->baseline : NULL;
}

Runner *baseline_for(Workbench *bench) {
    Baseline *baseline = baseline_choose(bench, &(Disturbance){0});
    return baseline ? &baseline->runner : NULL;
}
