#include "tool/user/user_subject.h"

#include "lib/base/hash.h"
#include "lib/base/kinds.h"
#include "tool/base/notice.h"
#include "tool/base/tasks.h"
#include "tool/base/watch.h"
#include "tool/user/function_runner.h"
#include "tool/user/gpu/kernel_runner.h"
#include "tool/user/gpu/launcher_runner.h"
#include "tool/user/orders.h"
#include "tool/user/source.h"
#include "tool/user/wide_integers.h"

#include <stdio.h>

#define LEAST_WORKSPACE ((size_t)64 << 20)
// The CPU's staggered build is barely optimised, and on more work could outlast the timeout.
#define CPU_STAGGERED_FLOPS 3e8

typedef struct {
    uint64_t key;
    Case request;
    int arch;
    bool allows_main, made;
    Compiled compiled;
    Reason why;
} Job;

static void compile(void *data) {
    Job *job = data;
    job->made = user_compile(&job->request, job->arch, job->allows_main, &job->compiled, &job->why);
}

static void release(void *data) {
    compiled_free(&((Job *)data)->compiled);
}

// A kernel's three products are made at once, but its preprocessing keeps only two cores busy.
static const TaskKind compiling = {sizeof(Job), 2, compile, release};

static Job job_for(const Case *request, int arch, bool allows_main) {
    const Tile tile = macro_tile(request);
    const int choices[] = {tile.m,
                           tile.n,
                           tile.k,
                           request->part,
                           allows_main,
                           request->stated.size,
                           case_states_launch(request),
                           *request->launch.args != 0,
                           request->problem.op,
                           request->stated.type ? request->problem.type : TYPE_COUNT};
    const uint64_t key =
        hash_bytes(hash_text(user_source_name(request), request->entry), choices, sizeof choices);
    return (Job){.key = key, .request = *request, .arch = arch, .allows_main = allows_main};
}

void user_subject_prepare(const Case *request, const Device *device) {
    const Job job = job_for(request, device->arch, case_allows_main(request));
    task_request(&compiling, job.key, &job);
}

// A sweep says each thing once, not for every case.
static void say_once(const Case *request, const Job *done) {
    const Compiled *compiled = &done->compiled;
    const char *text = done->made ? compiled->remark : compiled->messages;
    // Of the hundreds of configurations that are tuned, each row has its own first error.
    if (!text || !*text || request->round)
        return;
    static uint64_t last_said;
    const uint64_t saying = hash_text(user_source_name(request), text);
    if (saying == last_said || watch()->last_death)
        return;
    last_said = saying;
    if (done->made)
        notice("%s: %s", request->kernel, text);
    else
        fputs(text, stderr);
}

const Compiled *user_subject_compile(Case *request, bool allows_main, Result *result, Reason *why) {
    const Job job = job_for(request, result->device.arch, allows_main),
              *done = task_await(&compiling, job.key, &job);
    const Compiled *compiled = &done->compiled;
    say_once(request, done);
    result->parts = compiled->parts;
    if (compiled->parts > 1 || (done->made && !case_names_entry(request)))
        TEXT_SET(result->entry, "%s", compiled->entry);
    if (!done->made) {
        *why = done->why;
        return NULL;
    }
    const unsigned kinds = problem_kinds(&request->problem);
    if (kinds && compiled->form != FORM_LAUNCHER) {
        refuse(why,
               "a %s product needs gemmbench_launch() or a Python function, and cannot be given "
               "to a kernel, a host function or a program",
               kinds_name(kinds));
        return NULL;
    }
    if (compiled->form == FORM_LAUNCHER || compiled->form == FORM_PROGRAM)
        return compiled;
    Problem *problem = &request->problem;
    if (!request->stated.type)
        adopt_pointer_types(&compiled->signature, request->launch.args, problem);
    if (!request->stated.epilogue && !*request->launch.args && problem->op == OP_GEMM &&
        !type_is_integer(problem->type))
        problem->epilogue = compiled->signature.epilogue;
    result->restated = true;
    result->problem = *problem;
    return compiled;
}

static Runner *open_library(const Workbench *bench, const Compiled *compiled, const char *path,
                            Subject *subject, Reason *why) {
    const Case *request = &bench->request;
    if (compiled->form == FORM_FUNCTION)
        return function_runner(path, subject, bench->machine,
                               compiled->signature.takes_copies ||
                                   signature_has_wide_integers(&compiled->signature),
                               why);
    // Room to repack every operand twice.
    const size_t workspace = MIN(LEAST_WORKSPACE + 2 * (size_t)problem_footprint(&request->problem),
                                 bench->spare_bytes / 8);
    return gpu_launcher_runner(path, request, workspace, &subject->declined, why);
}

// An empty image stands for the user's own shared object.
static Runner *open_image(const Workbench *bench, const Compiled *compiled, Blob image,
                          Subject *subject, Reason *why) {
    if (compiled->form == FORM_KERNEL)
        return gpu_kernel_runner(image, subject, why);
    const char *file = bench->request.kernel;
    char path[PATH_MAX];
    Scratch scratch;
    TEXT_SET(path, "%s%s", strchr(file, '/') ? "" : "./", file);
    if (image.bytes) {
        scratch_create(&scratch);
        scratch_write(&scratch, "user.so", image.bytes, image.size);
        scratch_path(&scratch, "user.so", path);
    }
    Runner *runner = open_library(bench, compiled, path, subject, why);
    if (image.bytes)
        scratch_remove(&scratch);
    return runner;
}

bool user_subject_open(const Workbench *bench, const Compiled *compiled, Subject *subject,
                       Reason *why) {
    static const SubjectKind kinds[] = {[FORM_KERNEL] = SUBJECT_KERNEL,
                                        [FORM_LAUNCHER] = SUBJECT_LAUNCHER,
                                        [FORM_FUNCTION] = SUBJECT_FUNCTION};
    const Case *request = &bench->request;
    *subject = (Subject){.kind = kinds[compiled->form],
                         .uses_shared = !compiled->is_on_cpu,
                         .has_tile_depth = request->tile.k || compiled->names_tile_depth,
                         .problem = request->problem,
                         .launch.tile = request->tile,
                         .signature = compiled->signature};
    TEXT_SET(subject->kernel_name, "%s", compiled->signature.name);
    Reason unused;
    subject->runner = open_image(bench, compiled, compiled->images[BUILD_PLAIN], subject, why);
    if (subject->runner && compiled->images[BUILD_STAGGERED].bytes &&
        (!compiled->is_on_cpu || problem_flops(&request->problem) <= CPU_STAGGERED_FLOPS))
        subject->staggered =
            open_image(bench, compiled, compiled->images[BUILD_STAGGERED], subject, &unused);
    return subject->runner;
}
