#include "tool/measure/measure.h"

#include "tool/measure/print.h"
#include "tool/measure/rates.h"

Trial measure(Workbench *bench, Runner *runner, Result *result) {
    Trial before =
        bench->request.print ? print_call(bench, runner) : (Trial){.outcome = TRIAL_PASSED};
    if (before.outcome == TRIAL_PASSED)
        before = trial_before_timing(bench, runner);
    if (before.outcome != TRIAL_PASSED)
        return before;

    Timing timing;
    const Trial after = timing_run(bench, runner, before.seconds, &timing);
    if (after.outcome != TRIAL_PASSED)
        return after;

    const char *fallback = runner->fallback ? runner->fallback(runner) : NULL;
    if (fallback)
        TEXT_SET(result->chosen, "%s", fallback);
    if (!bench->machine->device.is_imitation)
        rates_record(bench, fallback ? NULL : runner, &timing, result);
    result->status = bench->request.verify == VERIFY_OFF ? STATUS_UNCHECKED : STATUS_OK;
    if (result->status == STATUS_OK) {
        result->error = fmax(before.verdict.worst, after.verdict.worst);
        result->rms_error = trial_rms_error(&after);
        result->cublas_rms_error = isnan(timing.speed_up) ? NAN : bench->baseline_rms_error;
    }
    if (*timing.baseline_remark.text)
        TEXT_APPEND(result->detail, "%s%s", *result->detail ? "; " : "",
                    timing.baseline_remark.text);
    return after;
}
