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
