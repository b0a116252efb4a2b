#include "tool/measure/builtin.h"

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

static Tile in_other_order(const Case *request, Tile tile) {
    return request->problem.column_major ? (Tile){tile.n, tile.m, tile.k} : tile;
}

static Request request_for(const Case *request, const Device *device, size_t workspace_limit) {
    return (Request){problem_in_row_major(&request->problem),
                     in_other_order(request, request->tile),
                     device,
                     request->defines,
                     workspace_limit,
                     NULL,
                     0};
}

int builtin_tiles(const Case *request, const Device *device, Tile *tiles, int limit) {
    const bool on_cpu = !device->is_gpu || request->device == DEVICE_CPU;
    const Kernel *kernel = builtin_named(on_cpu ? "cpu" : request->kernel);
    Request planned = request_for(request, device, device->memory_bytes);
    planned.tile = (Tile){0};
    const bool has_tiles = kernel && kernel->tiles &&
                           problem_footprint(&request->problem) < (double)device->memory_bytes;
    return has_tiles ? kernel->tiles(&planned, tiles, limit) : 0;
}

void builtin_prepare(const Case *request, const Device *device) {
    const Kernel *kernel = builtin_named(request->kernel);
    const Request planned = request_for(request, device, device->memory_bytes);
    Plan plan;
    Reason why;
    if (kernel && kernel->plan &&
        problem_footprint(&request->problem) < (double)device->memory_bytes &&
        kernel_plan(kernel, &planned, &plan, &why))
        gpu_precompile(&plan);
}

// Says, once a run for each, which of the settings no planner looked up.
static void note_unread_settings(const Request *request, const char *kernel) {
    static char told[4096];
    uint64_t bit = 1;
    for (const char *line = request->defines; line && *line;
         line = strchr(line, '\n') + 1, bit <<= 1) {
        char message[640];
        TEXT_SET(message, "-D %.*s has no effect on %s here", (int)strcspn(line, "="), line,
                 kernel);
        if (*request->settings_read & bit || strstr(told, message))
            continue;
        notice("%s", message);
        TEXT_APPEND(told, "%s", message);
    }
}

static Runner *open_planned(const Workbench *bench, const Kernel *kernel, Result *result,
                            Reason *why) {
    Request request = request_for(&bench->request, &bench->machine->device, bench->spare_bytes);
    request.settings_read = &(uint64_t){0};
    Plan plan;
    if (!kernel_plan(kernel, &request, &plan, why))
        return NULL;
    note_unread_settings(&request, kernel->name);
    result->tile = in_other_order(&bench->request, plan.tile);
    if (strcmp(plan.kernel, kernel->name) != 0)
        TEXT_SET(result->chosen, "%s", plan.kernel);
    if (plan.workspace_bytes > bench->spare_bytes) {
        result->machine_failed = true;
        refuse(why, "out of memory: the workspace needs %zu bytes, and %zu are free",
               plan.workspace_bytes, bench->spare_bytes);
        return NULL;
    }
    return gpu_plan_runner(&plan, &bench->request.problem, why);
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
