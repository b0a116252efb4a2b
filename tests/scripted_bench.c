// Stands in for bench.c when linked with --wrap, so that the supervisor meets every way in which a
// worker can end without a GPU. A case's tag says what happens to it. GPUs 0 and 1 exist.
#include "tests/unit/devices.h"
#include "tool/cli/bench.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define HOARD_BYTES ((size_t)1100 << 20)

static char *volatile hoard;
static int gpu = DEVICE_CPU;
static int64_t last_prepared_m;

bool __wrap_bench_describe(int index, Device *device, Reason *why) {
    if (index > 1)
        return refuse(why, "there are two GPUs");
    if (index != DEVICE_CPU && gpu != DEVICE_CPU)
        abort();
    if (index != DEVICE_CPU)
        gpu = index;
    *device = test_device(90);
    device->is_gpu = index != DEVICE_CPU;
    TEXT_SET(device->name, "scripted %d", index);
    return true;
}

void __wrap_bench_prepare(const Case *coming) {
    if (!strcmp(coming->tag, "poison"))
        abort();
    last_prepared_m = coming->problem.m;
}

static _Noreturn void hang(void) {
    for (;;)
        pause();
}

// The child stands for a compiler that is at work when the worker ends.
static void start_child(void) {
    const pid_t child = fork();
    if (child == 0)
        hang();
    fprintf(stderr, "processes %d %d\n", getpid(), child);
}

// Loses three workers, each in another way, and reports what the Watch said after each.
static WorkerState investigate(Watch *page) {
    char *notes = (char *)page->checkpoint;
    text_append(notes, sizeof page->checkpoint, "%d", page->last_death);
    page->resumable = strlen(notes) < 3;
    if (strlen(notes) == 1)
        raise(SIGSEGV);
    if (strlen(notes) == 2) {
        watch_arm(0.01, 1);
        hang();
    }
    TEXT_SET(page->result.detail, "deaths %s", notes);
    return strlen(notes) == 3 ? WORKER_RETRY : WORKER_FIT;
}

static WorkerState misbehave(const char *how, Watch *page) {
    if (!strcmp(how, "crash") || !strcmp(how, "poison"))
        raise(SIGSEGV);
    if (!strcmp(how, "exit"))
        _exit(EXIT_MACHINE_FAILED);
    if (!strcmp(how, "machine"))
        machine_failed("the memory ran out");
    if (!strcmp(how, "print"))
        puts("a kernel's own output");
    if (!strncmp(how, "child-", 6))
        start_child();
    if (!strcmp(how, "child-crash"))
        raise(SIGSEGV);
    if (!strcmp(how, "child-hang"))
        watch_arm(0.05, 1);
    if (!strcmp(how, "child-hang") || !strcmp(how, "child-wait"))
        hang();
    if (!strcmp(how, "grow"))
        hoard = memset(allocate(HOARD_BYTES), 1, HOARD_BYTES);
    if (!strcmp(how, "slow"))
        usleep(300000);
    if (!strcmp(how, "investigate"))
        return investigate(page);
    return !strcmp(how, "spent") ? WORKER_SPENT : !strcmp(how, "retry") ? WORKER_RETRY : WORKER_FIT;
}

// A file of three kernels, each at a size of its own. The tag's fate befalls the second.
static bool is_spared(const Case *request, Result *result) {
    static const char *const entries[] = {"naive", "tiled_with_a_long_name", "vector"};
    const bool has_one = !strcmp(request->kernel, "one.cu");
    if (!has_one && strcmp(request->kernel, "three.cu") != 0)
        return false;
    result->parts = has_one ? 1 : 3;
    TEXT_SET(result->entry, "%s", entries[request->part]);
    result->restated = true;
    result->problem = request->problem;
    result->problem.m = 100000 + request->part;
    result->launch =
        (UserLaunch){.block = {16, 16, 1}, .grid_rule = GRID_NUMBERS, .grid = {8, 4, 1}};
    TEXT_SET(result->limits, "%s", has_one ? "multiples of 16" : "");
    return !has_one && request->part != 1;
}

WorkerState __wrap_bench_run(const Case *request) {
    if (request->device != DEVICE_CPU && request->device != gpu)
        abort();
    Result *result = &watch()->result;
    result->tile = request->tile;
    result->launch = request->launch;
    const char *fate = is_spared(request, result) ? "" : request->tag;
    const bool is_wrong = !strcmp(fate, "wrong") ||
                          (!strcmp(fate, "wrong-at-16") && request->tile.m == 16) ||
                          (!strcmp(fate, "wrong-in-final-at-64") && request->tile.m == 64 &&
                           request->round == ROUND_FINAL);
    result->status = is_wrong ? STATUS_WRONG : STATUS_OK;
    if (!strcmp(fate, "shared-at-16") && request->tile.m == 16)
        TEXT_SET(result->disturbed, "shared");
    if (!is_wrong) {
        result->time_us = 1 + abs(request->tile.m - 64);
        if (!strcmp(fate, "misleading-heats") && request->round == ROUND_HEAT)
            result->time_us = request->tile.m == 64 ? 13 : 10 + result->time_us / 8;
        result->gflops = 1300 / result->time_us;
        result->vs_cublas = 0.25;
        result->cublas_us = result->time_us / 4;
    }
    TEXT_SET(result->detail, "worker %d prepared %lld", getpid(), (long long)last_prepared_m);
    return misbehave(fate, watch());
}
