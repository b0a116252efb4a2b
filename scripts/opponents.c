// Shows whether a kernel's time depends on its baseline: `make opponents`, on an idle GPU.
//
// It times `auto` with no baseline, against cuBLAS, against a copy of itself and against a slow
// kernel. It fails if the times differ by over 2%. Arguments pick a power state, a type or both.
#include "tool/base/watch.h"
#include "tool/machine/gpu/gpu.h"
#include "tool/measure/baseline.h"
#include "tool/measure/builtin.h"
#include "tool/measure/measure.h"

#include <stdio.h>

#define SPREAD_ALLOWED 0.02

// cuBLAS is about as fast as `auto` on the first, and far slower on the others.
static const Problem problems[] = {
    {.type = TYPE_BF16, .out = TYPE_BF16, .m = 4096, .n = 4096, .k = 4096, .batch = 1, .alpha = 1},
    {.type = TYPE_I8, .out = TYPE_I32, .m = 8192, .n = 8192, .k = 8192, .batch = 1, .alpha = 1},
    {.type = TYPE_F32, .out = TYPE_F32, .m = 8192, .n = 8192, .k = 8192, .batch = 1, .alpha = 1},
};
static const char *const opponents[] = {"none", "cublas", "auto", "warp"};
static const char *const states[] = {[POWER_BURST] = "burst", [POWER_SUSTAINED] = "sustained"};

static Runner *open_kernel(Workbench *bench, const char *name) {
    Reason why;
    TEXT_SET(bench->request.kernel, "%s", name);
    Runner *runner = builtin_open(bench, &(Result){0}, &why);
    if (!runner)
        machine_failed("%s", why.text);
    return runner;
}

static Result time_against(Workbench *bench, Runner *kernel, const char *opponent) {
    if (bench->baseline)
        bench->baseline->destroy(bench->baseline);
    bench->baseline = NULL;
    bench->baseline_sought = strcmp(opponent, "cublas") != 0;
    if (bench->baseline_sought && strcmp(opponent, "none") != 0)
        baseline_adopt(bench, (Runner *[]){open_kernel(bench, opponent)}, 1);
    Result result = result_blank();
    const Trial trial = measure(bench, kernel, &result);
    if (trial.outcome != TRIAL_PASSED)
        machine_failed("%s", trial.why.text);
    return result;
}

static bool time_holds(Problem problem, Power power) {
    const Case request = {.problem = problem,
                          .init = PATTERN_UNIFORM,
                          .seed = 1,
                          .verify = VERIFY_OFF,
                          .power = power,
                          .seconds = 0.25};
    Reason why;
    const Machine *machine = gpu_machine(0, &why);
    Workbench *bench = machine ? workbench_for(machine, &request, &why) : NULL;
    if (!bench)
        machine_failed("%s", why.text);
    Runner *kernel = open_kernel(bench, "auto");
    double least = INFINITY, most = 0;
    printf("%-9s %-4s %d^3", states[power], type_name(problem.type), (int)problem.m);
    for (int i = 0; i < COUNT_OF(opponents); i++) {
        const Result row = time_against(bench, kernel, opponents[i]);
        least = fmin(least, row.time_us);
        most = fmax(most, row.time_us);
        printf("  %s %.1f us%s", opponents[i], row.time_us, *row.disturbed ? " (disturbed)" : "");
        if (!isnan(row.vs_cublas))
            printf(" (%.2fx)", row.vs_cublas);
    }
    printf("  spread %.1f%%\n", 100 * (most / least - 1));
    fflush(stdout);
    kernel->destroy(kernel);
    return most <= least * (1 + SPREAD_ALLOWED);
}

static bool is_picked(Power power, Type type, char **words) {
    for (; *words; words++)
        if (strcmp(*words, states[power]) != 0 && strcmp(*words, type_name(type)) != 0)
            return false;
    return true;
}

int main(int count, char **arguments) {
    (void)count;
    int picked = 0, held = 0;
    for (Power power = POWER_BURST; power <= POWER_SUSTAINED; power++)
        for (int i = 0; i < COUNT_OF(problems); i++)
            if (is_picked(power, problems[i].type, arguments + 1)) {
                picked++;
                held += time_holds(problems[i], power);
            }
    if (picked)
        return held < picked;
    fprintf(stderr, "usage: %s [burst|sustained] [bf16|i8|f32]\n", arguments[0]);
    return 2;
}
