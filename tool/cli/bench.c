#include "tool/cli/bench.h"

#include "tool/base/notice.h"
#include "tool/diagnose/diagnosis.h"
#include "tool/diagnose/explain.h"
#include "tool/diagnose/replay.h"
#include "tool/diagnose/screening.h"
#include "tool/machine/cpu/cpu.h"
#include "tool/machine/gpu/embedded.h"
#include "tool/machine/gpu/gpu.h"
#include "tool/measure/builtin.h"
#include "tool/measure/measure.h"
#include "tool/user/user_subject.h"

static const Machine *machine_at(int index, Reason *why) {
    return index == DEVICE_CPU ? cpu_machine() : gpu_machine(index, why);
}

bool bench_describe(int index, Device *device, Reason *why) {
    const Machine *machine = machine_at(index, why);
    if (machine)
        *device = machine->device;
    return machine;
}

void bench_prepare(const Case *coming) {
    Reason why;
    const Machine *machine =
        coming->device == DEVICE_CPU ? NULL : gpu_machine(coming->device, &why);
    if (machine)
        (coming->is_user_kernel ? user_subject_prepare : builtin_prepare)(coming, &machine->device);
}

static bool open_builtin(Workbench *bench, Subject *subject, Result *result, Reason *why) {
    *subject = (Subject){.runner = builtin_open(bench, result, why), .uses_shared = true};
    return subject->runner;
}

// NULL, with the reason, if the case cannot run.
static Workbench *set_up(Case request, Subject *subject, Result *result, Reason *why) {
    const Machine *machine = machine_at(request.device, why);
    result->tile = request.tile;
    result->machine_failed = !machine;
    if (!machine)
        return NULL;
    result->device = machine->device;
    const Compiled *compiled =
        request.is_user_kernel ? user_subject_compile(&request, result, why) : NULL;
    if (request.is_user_kernel && !compiled)
        return NULL;
    Workbench *bench = workbench_for(machine, &request, why);
    result->machine_failed = !bench;
    const bool opened = bench && (compiled ? user_subject_open(bench, compiled, subject, why)
                                           : open_builtin(bench, subject, result, why));
    return opened ? bench : NULL;
}

WorkerState bench_run(const Case *request) {
    Result *result = &watch()->result;
    Reason why;
    Subject subject;
    Workbench *bench = set_up(*request, &subject, result, &why);
    if (!bench) {
        TEXT_SET(result->detail, "%s", why.text);
        return WORKER_FIT;
    }
    const Screening screening = screen(bench, &subject, result);
    Trial trial = {.outcome = TRIAL_PASSED};
    if (screening == SCREENING_PASSED)
        trial = measure(bench, subject.runner, result);
    if (screening == SCREENING_FAILED || trial.outcome != TRIAL_PASSED) {
        diagnose(bench, &subject, screening == SCREENING_FAILED ? NULL : &trial, result);
        return WORKER_SPENT;
    }
    watch()->resumable = false;
    if (request->explain && status_has_speed(result->status))
        explain(bench, &subject, result);
    if (subject.runner != bench->baseline) // which the workbench owns
        subject_close(&subject);
    return WORKER_FIT;
}

int bench_launch_once(const char *replay_path) {
    Replay replay;
    Blob attachment;
    Subject subject;
    Result result = result_blank();
    Reason why = {.text = "--launch-once is for gemmbench's own use"};
    Workbench *bench = replay_load(replay_path, &replay, &attachment)
                           ? set_up(replay.request, &subject, &result, &why)
                           : NULL;
    if (!bench)
        notice("%s", why.text);
    return !bench || !replay_call(&replay, bench, &subject);
}

int bench_tiles(const Case *request, const Device *device, Tile tiles[TILE_CHOICE_LIMIT]) {
    // A user's kernel may be right at one tile only, unless a macro of it follows the tile.
    static const Tile squares[] = {{8, 8, 0}, {16, 16, 0}, {32, 32, 0}};
    if (request->is_user_kernel && strstr(request->defines, "GB_TILE_") && !request->launch.block.x)
        return copy_tiles(squares, COUNT_OF(squares), tiles, TILE_CHOICE_LIMIT);
    tiles[0] = (Tile){0};
    const int count =
        request->is_user_kernel ? 0 : builtin_tiles(request, device, tiles, TILE_CHOICE_LIMIT);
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
