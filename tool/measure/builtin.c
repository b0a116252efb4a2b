#include "tool/measure/builtin.h"

#include "lib/api/call.h"
#include "tool/base/notice.h"
#include "tool/machine/cpu/cpu.h"
#include "tool/machine/gpu/gpu.h"
#include "tool/measure/baseline.h"

#include <strings.h>

static int cpu_tiles(const Request *request, Tile *tiles, int limit) {
    (void)request;
    static const Tile table[] = {
        {16, 16, 16}, {32, 32, 32}, {64, 64, 64}, {128, 128, 128}, {32, 256, 128}};
    return copy_tiles(table, COUNT_OF(table), tiles, limit);
}

static const Kernel cpu_kernel = {.name = "cpu",
                                  .idea = "the triple loop, blocked by the tile, with OpenMP",
                                  .runs_on = RUNS_ON_CPU,
                                  .adds = true,
                                  .tiles = cpu_tiles};

static const Kernel cublas_kernel = {.name = "cublas",
                                     .idea = "the baseline: the fastest of cuBLAS's candidates",
                                     .runs_on = RUNS_ON_GPU,
                                     .adds = true};

int builtin_count(void) {
    return kernel_count() + 2;
}

const Kernel *builtin_at(int index) {
    return index == 0                ? &cpu_kernel
           : index <= kernel_count() ? kernel_at(index - 1)
                                     : &cublas_kernel;
}

const Kernel *builtin_named(const char *name) {
    for (int i = 0; i < builtin_count(); i++)
        if (!strcasecmp(builtin_at(i)->name, name))
            return builtin_at(i);
    return NULL;
}

static bool fits(const Case *request, const Device *device) {
    return problem_footprint(&request->problem) < (double)device->memory_bytes;
}

int builtin_tiles(const Case *request, const Device *device, Tile *tiles, int limit) {
    const bool on_cpu = !device->is_gpu || request->device == DEVICE_CPU;
    const Kernel *kernel = builtin_named(on_cpu ? "cpu" : request->kernel);
    CostProfile profile;
    profile_load(device, &profile);
    const Request planned = {.problem = problem_in_row_major(&request->problem),
                             .device = device,
                             .profile = &profile,
                             .defines = request->defines,
                             .workspace_limit = device->memory_bytes};
    const int count = kernel && kernel->tiles && fits(request, device)
                          ? kernel->tiles(&planned, tiles, limit)
                          : 0;
    for (int i = 0; i < count; i++)
        tiles[i] = tile_exchanged(tiles[i], request->problem.column_major && !on_cpu);
    return count;
}

void builtin_prepare(const Case *request, const Device *device) {
    const Kernel *kernel = builtin_named(request->kernel);
    if (kernel && kernel->plan && fits(request, device))
        gpu_precompile(request, kernel);
}

// Says, once a run for each, which of the settings no planner looked up.
static void note_unread_settings(const char *defines, uint64_t settings_read, const char *kernel) {
    static char told[4096];
    uint64_t bit = 1;
    for (const char *line = defines; *line; line = strchr(line, '\n') + 1, bit <<= 1) {
        char message[640];
        int value;
        TEXT_SET(message, "-D %.*s has no effect on %s here%s", (int)strcspn(line, "="), line,
                 kernel, setting_value(line, &value) ? "" : ": a setting takes one whole number");
        if (settings_read & bit || strstr(told, message))
            continue;
        notice("%s", message);
        TEXT_APPEND(told, "%s", message);
    }
}

static Runner *open_planned(const Workbench *bench, const Kernel *kernel, Result *result,
                            Reason *why) {
    PlanSummary plan;
    Runner *runner = gpu_plan_runner(&bench->request, kernel, bench->spare_bytes, &plan, why);
    result->machine_failed = !runner && why->cause == CAUSE_OUT_OF_MEMORY;
    if (!strcmp(plan.kernel, "none"))
        return runner;
    if (!bench->request.is_experiment)
        note_unread_settings(bench->request.defines, plan.settings_read, kernel->name);
    result->tile = plan.tile;
    if (runner && plan.seconds > 0 && !bench->machine->device.is_imitation)
        result->predicted_us = 1e6 * plan.seconds;
    if (strcmp(plan.kernel, kernel->name) != 0)
        TEXT_SET(result->chosen, "%s", plan.kernel);
    return runner;
}

static Runner *open_on_cpu(const Case *request, const Kernel *kernel, Result *result, Reason *why) {
    if (kernel->runs_on == RUNS_ON_GPU) {
        refuse(why, "%s runs on a GPU only", kernel->name);
        return NULL;
    }
    if (kernel->runs_on == RUNS_ON_EITHER)
        TEXT_SET(result->chosen, "cpu");
    return cpu_runner(&request->problem, &result->tile, why);
}

Runner *builtin_open(Workbench *bench, Result *result, Reason *why) {
    const Kernel *kernel = builtin_named(bench->request.kernel);
    if (!kernel) {
        refuse(why, "%s is not a built-in kernel", bench->request.kernel);
        return NULL;
    }
    if (!bench->machine->device.is_gpu)
        return open_on_cpu(&bench->request, kernel, result, why);
    if (kernel->plan)
        return open_planned(bench, kernel, result, why);
    result->tile = (Tile){0};
    Runner *baseline = baseline_for(bench);
    *why = bench->no_baseline;
    return baseline;
}
