#include "tool/machine/gpu/compiler.h"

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

void compiler_request(const Source *source) {
    task_request(&compiling, hash_text(HASH_START, source->macros), &(Job){.source = *source});
}

static bool load(const Source *source, CUmodule *module, Reason *why) {
    const Job *done =
        task_await(&compiling, hash_text(HASH_START, source->macros), &(Job){.source = *source});
    *why = done->why;
    return done->cubin.bytes &&
           driver_succeeded(gpu.driver.cuModuleLoadData(module, done->cubin.bytes), why);
}

CUfunction compiler_own_function(const Source *source, CUmodule *module, const char *name) {
    CUfunction function;
    Reason why;
    if ((!*module && !load(source, module, &why)) ||
        !driver_succeeded(gpu.driver.cuModuleGetFunction(&function, *module, name), &why))
        machine_failed("the kernel `%s` did not load: %s", name, why.text);
    return function;
}
