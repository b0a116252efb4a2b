#include "tool/base/result.h"

Result result_blank(void) {
    return (Result){.status = STATUS_SKIPPED,
                    .time_us = NAN,
                    .gflops = NAN,
                    .gbps = NAN,
                    .pct_peak = NAN,
                    .pct_roofline = NAN,
                    .noise_pct = NAN,
                    .cublas_us = NAN,
                    .vs_cublas = NAN,
                    .predicted_us = NAN,
                    .error = NAN,
                    .rms_error = NAN,
                    .cublas_rms_error = NAN,
                    .peak_gflops = NAN,
                    .peak_gbps = NAN,
                    .clock_mhz = NAN,
                    .watts = NAN,
                    .gflops_per_watt = NAN};
}

const char *status_name(Status status) {
    static const char *const names[] = {"ok",      "unchecked", "wrong",
                                        "crashed", "timeout",   "skipped"};
    return names[status];
}

bool status_has_speed(Status status) {
    return status == STATUS_OK || status == STATUS_UNCHECKED;
}

bool status_is_failure(Status status) {
    return !status_has_speed(status) && status != STATUS_SKIPPED;
}

bool result_beats(const Result *rival, const Result *holder) {
    if (status_is_failure(holder->status) || status_is_failure(rival->status))
        return !status_is_failure(holder->status);
    return status_has_speed(rival->status) &&
           (!status_has_speed(holder->status) || rival->gflops > holder->gflops);
}
