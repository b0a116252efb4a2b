#include "tool/user/function_runner.h"

#include "tool/base/watch.h"
#include "tool/user/adapter.h"
#include "tool/user/frame.h"
#include "tool/user/host_copies.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

// malloc() then fills with its complement, which makes a large number in every type.
#define PERTURBATION 0xB8

typedef struct {
    Runner runner;
    Subject *subject;
    void *library;
    void (*call)(struct GemmbenchArguments *arguments);
    bool is_checked, is_muted;
    const Device *device;
    int launches;      // of the last checked call
    Reason refusal;    // of the first of them that is beyond the GPU's limits
    HostCopies copies; // with no machine, the function is given the operands themselves
} FunctionRunner;

static void note_copy(void *listener, const void *to, const void *from, unsigned long long bytes,
                      int uploads, const char *error) {
    host_copies_note(&((FunctionRunner *)listener)->copies, to, from, bytes, uploads, error);
}

// The runtime's own word for any launch that it refuses is "invalid argument".
static void note_launch(void *listener, unsigned sides[6], unsigned long long shared_bytes) {
    FunctionRunner *self = listener;
    Subject *subject = self->subject;
    const UserLaunch how = {.grid = {sides[0], sides[1], sides[2]},
                            .block = {sides[3], sides[4], sides[5]},
                            .shared_bytes = (unsigned)MIN(shared_bytes, UINT_MAX)};
    if (!*self->refusal.text)
        launch_within_limits(&how, THREAD_LIMIT, 0, 0, self->device, &self->refusal);
    // A side of 1 may be one that the kernel never reads, and a second block would repeat its work.
    for (int side = 0; side < 3 && subject->spare_blocks; side++)
        sides[side] += sides[side] != 1;
    *subject->remark = '\0';
    if (self->launches++)
        return;
    TEXT_SET(subject->remark, "For a C of %" PRId64 "x%" PRId64 ", it launches a grid of ",
             subject->problem.m, subject->problem.n);
    dim_describe(how.grid, subject->remark, sizeof subject->remark);
    TEXT_APPEND(subject->remark, " blocks of ");
    dim_describe(how.block, subject->remark, sizeof subject->remark);
    TEXT_APPEND(subject->remark, " threads.");
}

static bool call(FunctionRunner *self, const Arguments *arguments, const Problem *problem,
                 Operands operands, Reason *why) {
    Frame frame = {.is_checked = self->is_checked};
    frame_open(&frame, self->subject, arguments, problem, operands);
    struct GemmbenchArguments given = {
        .values = frame.values,
        .matrices = frame.matrices,
        .is_checked = self->is_checked,
        .longest_side = longest_side(problem),
        .note_copy = self->is_checked && self->copies.machine ? note_copy : NULL,
        .note_launch = self->is_checked ? note_launch : NULL,
        .listener = self};
    self->launches = 0;
    *self->refusal.text = '\0';
    // Fresh memory from malloc() is often zero, which would hide a sum that starts from it.
    if (self->is_checked)
        mallopt(M_PERTURB, PERTURBATION);
    self->call(&given);
    if (self->is_checked)
        mallopt(M_PERTURB, 0);
    if (!frame_close(&frame, &self->subject->signature) && !*given.failure) {
        TEXT_SET(given.failure, "it writes past the end of an array of a fixed size");
        given.strayed = true;
    }
    if (*self->refusal.text)
        return refuse(why, "its launch is refused: %s", self->refusal.text);
    if (*given.failure) {
        refuse(why, "%s", given.failure);
        why->cause = given.strayed ? CAUSE_ILLEGAL_ADDRESS : CAUSE_OTHER;
    }
    return !*given.failure;
}

// What it prints is seen once, not for each of thousands of calls.
static void mute(FunctionRunner *self) {
    fflush(stdout);
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    close(nowhere);
    self->is_muted = true;
}

static bool launch(Runner *runner, Operands operands, Reason *why) {
    FunctionRunner *self = (FunctionRunner *)runner;
    Arguments arguments;
    if (!args_parse(self->subject->launch.how.args, &arguments, why))
        return false;
    if (args_use(&arguments, WORD_AB))
        return refuse(why, "AB is for kernels; a host function takes A and B apart");
    HostCopies *copies = &self->copies;
    Subject *subject = self->subject;
    if (args_sizes(&arguments) &&
        !args_have_room(&arguments, &subject->signature, &subject->problem))
        return refuse(why, "its arrays have a fixed size, which is too small");
    Problem problem = subject->problem;
    problem.alpha = operands.alpha;
    problem.beta = operands.beta;
    ValueType types[OPERAND_COUNT];
    args_element_types(&arguments, &subject->signature, types);
    const Operands given =
        copies->machine ? host_copies_make(copies, &problem, types, operands, self->is_checked)
                        : operands;
    const bool called = call(self, &arguments, &problem, given, why);
    // An experiment that has its own use for stdout puts it back afterwards.
    if (!self->is_muted || self->is_checked)
        mute(self);
    if (!copies->machine || !self->is_checked)
        return called;
    host_copies_judge(copies, subject->transfer, sizeof subject->transfer);
    return called && host_copies_return(copies, &problem, operands, why);
}

static void arrange(Runner *runner, Operands operands, bool undo) {
    (void)operands;
    ((FunctionRunner *)runner)->is_checked = !undo;
}

static void destroy(Runner *runner) {
    FunctionRunner *self = (FunctionRunner *)runner;
    dlclose(self->library);
    // A worker's stdout is its stderr.
    if (self->is_muted) {
        fflush(stdout);
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    host_copies_free(&self->copies);
    free(self);
}

Runner *function_runner(const char *path, Subject *subject, const Machine *machine,
                        bool needs_copies, Reason *why) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library) {
        const char *error = dlerror();
        refuse(why, "it does not load: %s",
               strncmp(error, path, strlen(path)) ? error : error + strlen(path) + strlen(": "));
        return NULL;
    }
    FunctionRunner *self = allocate(sizeof *self);
    // It may wait for the GPU or allocate, which a graph's recording does not allow.
    *self = (FunctionRunner){
        .runner = {.launch = launch, .arrange = arrange, .destroy = destroy, .unrecordable = true},
        .subject = subject,
        .library = library,
        .device = &machine->device,
        .copies.machine = needs_copies ? machine : NULL};
    *(void **)&self->call = dlsym(library, ADAPTER_SYMBOL);
    return &self->runner;
}
