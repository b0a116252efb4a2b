#include "tool/user/user_subject.h"

#include "lib/base/hash.h"
#include "tool/base/tasks.h"
#include "tool/base/watch.h"
#include "tool/user/gpu/kernel_runner.h"
#include "tool/user/gpu/launcher_runner.h"
#include "tool/user/orders.h"

#include <stdio.h>

#define LEAST_WORKSPACE ((size_t)64 << 20)

typedef struct {
    uint64_t key;
    Case request;
    int arch;
    bool made;
    Compiled compiled;
    Reason why;
} Job;

static void compile(void *data) {
    Job *job = data;
    job->made = user_compile(&job->request, job->arch, &job->compiled, &job->why);
}

static void release(void *data) {
    compiled_free(&((Job *)data)->compiled);
}

// nvcc makes a file's three products at once.
static const TaskKind compiling = {sizeof(Job), 3, compile, release};

static uint64_t hash_name(const Case *request) {
    return hash_text(hash_text(HASH_START, request->kernel), request->defines);
}

static Job job_for(const Case *request, int arch) {
    const Tile tile = macro_tile(request);
    const uint64_t key =
        hash_bytes(hash_text(hash_name(request), request->entry), &tile, sizeof tile);
    return (Job){.key = key, .request = *request, .arch = arch};
}

void user_subject_prepare(const Case *request, const Device *device) {
    const Job job = job_for(request, device->arch);
    task_request(&compiling, job.key, &job);
}

const Compiled *user_subject_compile(Case *request, Result *result, Reason *why) {
    const Job job = job_for(request, result->device.arch),
              *done = task_await(&compiling, job.key, &job);
    const Compiled *compiled = &done->compiled;
    if (!done->made) {
        // The compiler's messages are shown once, not for every case of a sweep.
        static uint64_t last_failure;
        if (compiled->messages && hash_name(request) != last_failure)
            fputs(compiled->messages, stderr);
        last_failure = hash_name(request);
        *why = done->why;
        return NULL;
    }
    if (!request->stated.type && !compiled->is_launcher) {
        adopt_pointer_types(&compiled->signature, request->launch.args, &request->problem);
        result->restated = true;
        result->problem = request->problem;
    }
    return compiled;
}

// An empty image stands for the user's own shared object.
static Runner *open_launcher(const Workbench *bench, Blob image, Subject *subject, Reason *why) {
    const Case *request = &bench->request;
    // Room to repack every operand twice.
    const size_t workspace = MIN(LEAST_WORKSPACE + 2 * (size_t)problem_footprint(&request->problem),
                                 bench->spare_bytes / 8);
    char path[PATH_MAX];
    Scratch scratch;
    TEXT_SET(path, "%s%s", strchr(request->kernel, '/') ? "" : "./", request->kernel);
    if (image.bytes) {
        scratch_create(&scratch);
        scratch_write(&scratch, "launcher.so", image.bytes, image.size);
        scratch_path(&scratch, "launcher.so", path);
    }
    Runner *runner = gpu_launcher_runner(path, request, workspace, &subject->declined, why);
    if (image.bytes)
        scratch_remove(&scratch);
    return runner;
}

bool user_subject_open(const Workbench *bench, const Compiled *compiled, Subject *subject,
                       Reason *why) {
    const Case *request = &bench->request;
    const Signature *signature = &compiled->signature;
    Reason unused;
    *subject = (Subject){.kind = compiled->is_launcher ? SUBJECT_LAUNCHER : SUBJECT_KERNEL,
                         .uses_shared = true,
                         .problem = request->problem,
                         .launch.tile = request->tile,
                         .signature = *signature};
    for (Build build = 0; build < BUILD_COUNT; build++) {
        const Blob image = compiled->images[build];
        Runner **runner = build == BUILD_PLAIN ? &subject->runner : &subject->staggered;
        Reason *reason = build == BUILD_PLAIN ? why : &unused;
        if (build == BUILD_PLAIN || image.bytes)
            *runner = compiled->is_launcher ? open_launcher(bench, image, subject, reason)
                                            : gpu_kernel_runner(image, subject, reason);
    }
    TEXT_SET(subject->kernel_name, "%s", signature->name);
    if (!subject->runner)
        subject_close(subject);
    return subject->runner;
}
