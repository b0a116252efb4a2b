#include "bench/bench.h"

#include "bench/baseline.h"
#include "bench/print.h"
#include "bench/rates.h"
#include "bench/user_subject.h"
#include "cpu/cpu.h"
#include "diagnose/explain.h"
#include "diagnose/investigation.h"
#include "diagnose/notebook.h"
#include "diagnose/replay.h"
#include "gpu/gpu.h"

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
        (coming->is_user_kernel ? user_subject_prepare : subject_prepare)(coming, &machine->device);
}

static Trial check_and_time(Workbench *bench, Subject *subject, Result *result) {
    Trial before = bench->request.print ? print_call(bench, subject->runner)
                                        : (Trial){.outcome = TRIAL_PASSED};
    if (before.outcome == TRIAL_PASSED)
        before = trial_before_timing(bench, subject->runner);
    if (before.outcome != TRIAL_PASSED)
        return before;

    Runner *baseline = baseline_for(bench);
    Timing timing;
    const Trial after = timing_run(bench, subject->runner, baseline, before.seconds, &timing);
    if (after.outcome != TRIAL_PASSED)
        return after;

    subject_note_fallback(subject, result);
    rates_record(bench, subject, &timing, result);
    result->status = bench->request.verify == VERIFY_OFF ? STATUS_UNCHECKED : STATUS_OK;
    if (result->status == STATUS_OK) {
        result->error = fmax(before.verdict.worst, after.verdict.worst);
        result->rms_error = trial_rms_error(&after);
        result->cublas_rms_error = baseline ? bench->baseline_rms_error : NAN;
    }
    if (!baseline)
        TEXT_SET(result->detail, "%s", bench->no_baseline.text);
    return after;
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
                                           : subject_open(bench, subject, result, why));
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
    if (!investigate(bench, &subject, check_and_time, result))
        return WORKER_SPENT;
    if (request->explain && status_has_speed(result->status))
        explain(bench, &subject, notebook()->chosen, result);
    subject_close(&subject);
    return WORKER_FIT;
}

int bench_launch_once(const char *replay_path) {
    Replay replay;
    Subject subject;
    Result result = result_blank();
    Reason why = {"--launch-once is for gemmbench's own use"};
    Workbench *bench =
        replay_load(replay_path, &replay) ? set_up(replay.request, &subject, &result, &why) : NULL;
    if (!bench)
        notice("%s", why.text);
    return !bench || !replay_call(&replay, bench, &subject);
}
