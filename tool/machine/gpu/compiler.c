#include "tool/machine/gpu/compiler.h"

#include "lib/runtime/probe.h"
#include "lib/runtime/unit.h"
#include "tool/base/tasks.h"
#include "tool/base/watch.h"
#include "tool/machine/gpu/embedded.h"

#include <stdlib.h>

typedef struct {
    Source source;
    Blob cubin; // empty, for `why`, if it did not compile
    Reason why;
} Job;

static void run(void *data) {
    Job *job = data;
    const Unit unit = unit_of(embedded_count, embedded_names, embedded_texts);
    unit_cubin(&unit, &job->source, target_of(&gpu.device), &job->cubin, &job->why);
}

static void release(void *data) {
    free(((Job *)data)->cubin.bytes);
}

static const TaskKind compiling = {sizeof(Job), 1, run, release};

static void cache_probe(void *device) {
    Blob cubin;
    if (probe_cubin(device, &cubin, &(Reason){0}))
        free(cubin.bytes);
}

static const TaskKind caching_probe = {sizeof(Device), 1, cache_probe, NULL};

// An imitation takes its rates from a table, and the runtime probes the real GPU by itself.
void compiler_await_probe(void) {
    if (!gpu.device.is_imitation)
        task_await(&caching_probe, 0, &gpu.device);
}

void compiler_prepare(void) {
    if (!gpu.device.is_imitation)
        task_request(&caching_probe, 0, &gpu.device);
    for (OwnKernel kernel = 0; kernel < OWN_KERNEL_COUNT; kernel++)
        task_request(&compiling, kernel, &(Job){.source = own_kernel_source(kernel)});
}

static bool load(OwnKernel kernel, CUfunction *function, Reason *why) {
    const Job *done = task_await(&compiling, kernel, &(Job){.source = own_kernel_source(kernel)});
    CUmodule module;
    *why = done->why;
    return done->cubin.bytes &&
           driver_succeeded(gpu.driver.cuModuleLoadData(&module, done->cubin.bytes), why) &&
           driver_succeeded(
               gpu.driver.cuModuleGetFunction(function, module, own_kernel_name(kernel)), why);
}

CUfunction compiler_own_function(OwnKernel kernel) {
    static CUfunction functions[OWN_KERNEL_COUNT];
    Reason why;
    if (!functions[kernel] && !load(kernel, &functions[kernel], &why))
        machine_failed("the kernel `%s` did not load: %s", own_kernel_name(kernel), why.text);
    return functions[kernel];
}
