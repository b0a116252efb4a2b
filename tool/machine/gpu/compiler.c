#include "tool/machine/gpu/compiler.h"

#include "tool/base/tasks.h"
#include "tool/base/watch.h"
#include "tool/machine/gpu/nvrtc.h"

#include <stdlib.h>

typedef struct {
    uint64_t key;
    Source source;
    Blob cubin; // empty, for `why`, if it did not compile
    Reason why;
} Job;

static void run(void *data) {
    Job *job = data;
    if (!cache_load(job->key, &job->cubin) &&
        nvrtc_compile(&job->source, gpu.device.arch, &job->cubin, NULL, &job->why))
        cache_store(job->key, job->cubin);
}

static void release(void *data) {
    free(((Job *)data)->cubin.bytes);
}

static const TaskKind compiling = {sizeof(Job), 1, run, release};

static Job job_for(const Source *source) {
    return (Job){.key = nvrtc_key(source, gpu.device.arch), .source = *source};
}

void compiler_request(const Source *source) {
    const Job job = job_for(source);
    task_request(&compiling, job.key, &job);
}

bool compiler_load(const Source *source, CUmodule *module, Reason *why) {
    const Job job = job_for(source), *done = task_await(&compiling, job.key, &job);
    *why = done->why;
    return done->cubin.bytes &&
           driver_succeeded(gpu.driver.cuModuleLoadData(module, done->cubin.bytes), why);
}

CUfunction compiler_own_function(const Source *source, CUmodule *module, const char *name) {
    CUfunction function;
    Reason why;
    if ((!*module && !compiler_load(source, module, &why)) ||
        !driver_succeeded(gpu.driver.cuModuleGetFunction(&function, *module, name), &why))
        machine_failed("the kernel `%s` did not load: %s", name, why.text);
    return function;
}
