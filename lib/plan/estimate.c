#include "lib/plan/estimate.h"

#include "lib/base/peak.h"

static double clocks(const Device *device) {
    return device->processors * device->clock_mhz * 1e6;
}

double memory_rate(const Device *device) {
    return device->bytes_per_second > 0 ? 0.9 * device->bytes_per_second : 8 * clocks(device);
}

double tensor_rate(const Device *device, Type type) {
    const double peak = peak_tensor(device, type);
    return peak > 0 ? peak : peak_simt(device, type) / 4;
}

double epilogue_instructions(const Problem *problem) {
    // f64 has no instruction for the exponential or the reciprocal.
    if (problem->epilogue == EPILOGUE_BIAS_GELU)
        return problem->type == TYPE_F64 ? 95 : 11;
    return problem->epilogue == EPILOGUE_BIAS_RELU ? 3 : problem->epilogue == EPILOGUE_BIAS ? 2 : 0;
}
