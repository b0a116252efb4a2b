#include "bench/subject.h"

#include "bench/baseline.h"
#include "bench/bench.h"
#include "cpu/cpu.h"
#include "gpu/embedded.h"
#include "gpu/gpu.h"
#include "plan/kernel.h"
#include "user/compile.h"

#include <stdlib.h>

static Request request_for(const Case *request, const Device *device, size_t workspace_limit) {
    return (Request){request->problem, request->tile,   device,
                     request->defines, workspace_limit, NULL};
}

static bool open_planned(const Workbench *bench, const Kernel *kernel, Subject *subject,
                         Result *result, Reason *why) {
    Request request = request_for(&bench->request, &bench->machine->device, bench->spare_bytes);
    request.settings_read = &(uint64_t){0};
    Plan plan;
    if (!kernel_plan(kernel, &request, &plan, why))
        return false;
    request_note_unread(&request, kernel->name);
    result->tile = plan.tile;
    if (strcmp(plan.kernel, kernel->name) != 0)
        TEXT_SET(result->chosen, "%s", plan.kernel);
    if (plan.workspace_bytes > bench->spare_bytes) {
        result->machine_failed = true;
        return refuse(why, "out of memory: the workspace needs %zu bytes, and %zu are free",
                      plan.workspace_bytes, bench->spare_bytes);
    }
    *subject = (Subject){.runner = gpu_plan_runner(&plan, request.problem.type, why),
                         .products = plan.products,
                         .product_type = plan.product_type,
                         .uses_shared = true};
    return subject->runner;
}

bool subject_open(Workbench *bench, Subject *subject, Result *result, Reason *why) {
    const Case *request = &bench->request;
    const Kernel *kernel = kernel_named(request->kernel);
    *subject = (Subject){0};
    if (!kernel)
        return refuse(why, "%s is not a built-in kernel", request->kernel);
    if (!bench->machine->device.is_gpu) {
        if (kernel->runs_on == RUNS_ON_GPU)
            return refuse(why, "%s runs on a GPU only", kernel->name);
        if (kernel->runs_on == RUNS_ON_EITHER)
            TEXT_SET(result->chosen, "cpu");
        subject->runner = cpu_runner(&request->problem, &result->tile, why);
        return subject->runner;
    }
    if (kernel->plan)
        return open_planned(bench, kernel, subject, result, why);
    result->tile = (Tile){0};
    *subject = (Subject){.runner = baseline_for(bench), .is_baseline = true};
    *why = bench->no_baseline;
    return subject->runner;
}

void subject_note_fallback(Subject *subject, Result *result) {
    const char *fallback =
        subject->runner->fallback ? subject->runner->fallback(subject->runner) : NULL;
    if (fallback) {
        TEXT_SET(result->chosen, "%s", fallback);
        subject->products = 0;
    }
}

void subject_use_launch(Subject *subject, int index) {
    if (subject->launches)
        subject->launch = subject->launches->list[index];
}

void subject_note_launch(const Subject *subject, Result *result) {
    if (subject->launches) {
        result->launch = subject->launch.how;
        result->tile = subject->launch.tile;
    }
}

void subject_close(Subject *subject) {
    free(subject->launches);
    if (subject->staggered)
        subject->staggered->destroy(subject->staggered);
    if (subject->runner && !subject->is_baseline)
        subject->runner->destroy(subject->runner);
}

void subject_prepare(const Case *request, const Device *device) {
    const Kernel *kernel = kernel_named(request->kernel);
    const Request planned = request_for(request, device, device->memory_bytes);
    Plan plan;
    Reason why;
    if (kernel && kernel->plan &&
        problem_footprint(&request->problem) < (double)device->memory_bytes &&
        kernel_plan(kernel, &planned, &plan, &why))
        gpu_precompile(&plan);
}

int bench_tiles(const Case *request, const Device *device, Tile tiles[TILE_CHOICE_LIMIT]) {
    // A user's kernel may be right at one tile only, unless a macro of it follows the tile.
    static const Tile squares[] = {{8, 8, 0}, {16, 16, 0}, {32, 32, 0}};
    if (request->is_user_kernel && strstr(request->defines, "GB_TILE_") && !request->launch.block.x)
        return copy_tiles(squares, COUNT_OF(squares), tiles, TILE_CHOICE_LIMIT);
    const bool on_cpu = !device->is_gpu || request->device == DEVICE_CPU;
    const Kernel *kernel =
        request->is_user_kernel ? NULL : kernel_named(on_cpu ? "cpu" : request->kernel);
    Request planned = request_for(request, device, device->memory_bytes);
    planned.tile = tiles[0] = (Tile){0};
    const bool has_tiles = kernel && kernel->tiles &&
                           problem_footprint(&request->problem) < (double)device->memory_bytes;
    const int count = has_tiles ? kernel->tiles(&planned, tiles, TILE_CHOICE_LIMIT) : 0;
    return MAX(count, 1);
}

uint64_t bench_source_hash(const Case *request) {
    if (request->is_user_kernel)
        return user_source_hash(request);
    static uint64_t built_in;
    if (!built_in)
        built_in = embedded_hash();
    return built_in;
}
