#include "bench/bench.h"

#include "bench/baseline.h"
#include "bench/print.h"
#include "bench/rates.h"
#include "cpu/cpu.h"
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
        subject_prepare(coming, &machine->device);
}

static WorkerState record_failure(const Trial *trial, Result *result) {
    result->status = trial->outcome == TRIAL_WRONG ? STATUS_WRONG : STATUS_CRASHED;
    TEXT_SET(result->detail, "%s", trial->why.text);
    if (trial->outcome == TRIAL_WRONG)
        result->error = trial->verdict.worst;
    if (trial->outcome == TRIAL_REFUSED)
        TEXT_SET(result->fault, "launch");
    if (trial->inputs_changed)
        TEXT_SET(result->fault, "writes-input");
    // A wrong kernel may have written anywhere, the kept references included.
    return trial->outcome == TRIAL_REFUSED ? WORKER_FIT : WORKER_SPENT;
}

static WorkerState check_and_time(Workbench *bench, Subject *subject, Result *result) {
    Trial before = bench->request.print ? print_call(bench, subject->runner)
                                        : (Trial){.outcome = TRIAL_PASSED};
    if (before.outcome == TRIAL_PASSED)
        before = trial_before_timing(bench, subject->runner);
    if (before.outcome != TRIAL_PASSED)
        return record_failure(&before, result);

    Runner *baseline = baseline_for(bench);
    Timing timing;
    const Trial after = timing_run(bench, subject->runner, baseline, before.seconds, &timing);
    if (after.outcome != TRIAL_PASSED)
        return record_failure(&after, result);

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
    return WORKER_FIT;
}

WorkerState bench_run(const Case *request) {
    Result *result = &watch()->result;
    Reason why;
    result->tile = request->tile;
    const Machine *machine = machine_at(request->device, &why);
    if (machine)
        result->device = machine->device;
    Workbench *bench = machine ? workbench_for(machine, request, &why) : NULL;
    result->machine_failed = !bench;

    Subject subject;
    if (!bench || !subject_open(bench, &subject, result, &why)) {
        TEXT_SET(result->detail, "%s", why.text);
        return WORKER_FIT;
    }
    const WorkerState state = check_and_time(bench, &subject, result);
    if (state == WORKER_FIT)
        subject_close(&subject);
    return state;
}
