#include "tool/diagnose/replay.h"

#include "tool/base/watch.h"
#include "tool/machine/gpu/probe.h"
#include "tool/user/scratch.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

// For the tool to report, once the copy has given up.
#define GRACE_SECONDS 0.5
// Two turns of a loop that has two.
#define BRIEF_BARRIERS 4

char *replay_under(const char *const *tool, const Workbench *bench, const Subject *subject,
                   bool brief, double seconds) {
    Replay replay = {bench->request, subject->launch, brief, .seconds = seconds};
    char program[PATH_MAX], self[PATH_MAX] = "";
    if (!program_find(tool[0], program) || readlink("/proc/self/exe", self, sizeof self - 1) < 0 ||
        !getcwd(replay.folder, sizeof replay.folder))
        return NULL;
    const char *command[32] = {program};
    int count = 1;
    for (; tool[count]; count++)
        command[count] = tool[count];
    command[count++] = self;
    command[count++] = "--launch-once";
    command[count] = "replay";

    Scratch scratch;
    scratch_create(&scratch);
    const Blob attachment = subject->attachment;
    char *file = memcpy(allocate(sizeof replay + attachment.size), &replay, sizeof replay);
    if (attachment.size)
        memcpy(file + sizeof replay, attachment.bytes, attachment.size);
    scratch_write(&scratch, "replay", file, sizeof replay + attachment.size);
    free(file);
    machine_vacate(bench->machine);
    program_wait(scratch_start(&scratch, command, "log", false), replay.seconds + GRACE_SECONDS);
    char *log = scratch_read(&scratch, "log").bytes;
    scratch_remove(&scratch);
    return log;
}

bool replay_load(const char *path, Replay *replay, Blob *attachment) {
    *attachment = read_file(path);
    if (attachment->size < sizeof *replay)
        return false;
    memcpy(replay, attachment->bytes, sizeof *replay);
    attachment->size -= sizeof *replay;
    memmove(attachment->bytes, (char *)attachment->bytes + sizeof *replay, attachment->size);
    if (chdir(replay->folder))
        return false;
    const long micros = lround(replay->seconds * 1e6);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {micros / 1000000, micros % 1000000}},
              NULL);
    return true;
}

bool replay_call(const Replay *replay, Workbench *bench, Subject *subject) {
    const Machine *machine = bench->machine;
    const Problem *problem = &bench->request.problem;
    const Inputs inputs = inputs_for(problem, PATTERN_UNIFORM, bench->request.seed);
    Operands operands = bench->sets[0];
    subject->launch = replay->launch;
    Runner *runner = subject->runner;
    if (replay->brief)
        subject->launch.how.grid = (Dim){1, 1, 1};
    if (replay->brief && subject->staggered && subject->cut_short) {
        runner = subject->staggered;
        subject->cut_short(runner, BRIEF_BARRIERS);
    }

    // The sanitizer knows each allocation's bounds, so each operand gets its own, between gaps.
    const size_t a_bytes = problem_bytes(problem, OPERAND_A);
    const bool joined = launch_joins_inputs(&subject->launch);
    void *gaps[OPERAND_COUNT];
    printf(REPLAY_ADDRESSES);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const size_t bytes = problem_bytes(problem, operand);
        const size_t extra = joined && operand == OPERAND_A ? problem_bytes(problem, OPERAND_B) : 0;
        operands.at[operand] = joined && operand == OPERAND_B
                                   ? (char *)operands.at[OPERAND_A] + a_bytes
                                   : machine->allocate(bytes + extra);
        gaps[operand] = machine->allocate(bytes);
        printf(" %p", operands.at[operand]);
        // On the host, since the tools slow down every kernel.
        void *values = allocate(bytes);
#pragma omp parallel for if (bytes > 1 << 20)
        for (int64_t i = 0; i < problem_span(problem, operand); i++)
            input_fill(&inputs, operand, values, i);
        machine->copy(operands.at[operand], values, bytes);
        free(values);
    }
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        machine->release(gaps[operand]);
    printf("\n");
    fflush(stdout);

    Reason why;
    gpu_start_profile();
    return runner->launch(runner, operands, &why) && machine->finish(&why);
}
