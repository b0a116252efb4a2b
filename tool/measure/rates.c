#include "tool/measure/rates.h"

#include "lib/base/peak.h"

static double known(double figure) {
    return figure > 0 ? figure : NAN;
}

static void record_disturbance(Disturbance seen, Result *result) {
    TEXT_SET(result->disturbed, "%s%s%s", seen.shared ? "shared" : "",
             seen.shared && seen.paused ? "|" : "", seen.paused ? "paused" : "");
}

void rates_record(const Workbench *bench, const Runner *runner, const Timing *timing,
                  Result *result) {
    const Problem *problem = &bench->request.problem;
    const Device *device = &bench->machine->device;
    result->time_us = timing->kernel.seconds * 1e6;
    result->noise_pct = timing->kernel.noise_pct;
    result->cublas_us = timing->baseline_seconds * 1e6;
    result->vs_cublas = timing->speed_up;
    result->gflops = problem_flops(problem) / timing->kernel.seconds / 1e9;
    result->gbps = problem_traffic(problem) / timing->kernel.seconds / 1e9;
    result->clock_mhz = known(timing->kernel.sensors.clock_mhz);
    TEXT_SET(result->throttling, "%s", timing->kernel.sensors.throttling);
    TEXT_SET(result->timing, "%s", timing->replayed ? "graph" : device->is_gpu ? "direct" : "host");
    record_disturbance(timing->disturbance, result);
    // A neighbour's power would be counted too.
    result->watts = *result->disturbed ? NAN : known(timing->kernel.sensors.watts);
    result->gflops_per_watt = result->gflops / result->watts;

    // Many cards run above their rated clock.
    const double boost =
        device->is_gpu ? fmax(1, timing->kernel.sensors.clock_mhz / device->clock_mhz) : 1;
    result->peak_gflops = bench->request.peak_gflops > 0
                              ? bench->request.peak_gflops
                              : known(bench->machine->peak(problem->type) * boost / 1e9);
    result->peak_gbps = known(device->bytes_per_second / 1e9);
    const double pct_bandwidth = 100 * result->gbps / result->peak_gbps;
    result->pct_peak =
        problem->op == OP_ADD ? pct_bandwidth : 100 * result->gflops / result->peak_gflops;

    // The roofline is the lower of two ceilings, and an emulation has an arithmetic one of its own.
    double pct_arithmetic = result->pct_peak;
    if (runner && runner->products) {
        TEXT_SET(result->products, "%dx%s", runner->products, type_name(runner->product_type));
        pct_arithmetic = 100 * result->gflops * runner->products / real_products(problem) /
                         known(peak_tensor(device, runner->product_type) * boost / 1e9);
    }
    result->pct_roofline =
        isnan(pct_arithmetic) || isnan(pct_bandwidth) ? NAN : fmax(pct_arithmetic, pct_bandwidth);
}
