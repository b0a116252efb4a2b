#include "lib/plan/estimate.h"

#include "lib/base/peak.h"

static double clocks(const Device *device) {
    return device->processors * device->clock_mhz * 1e6;
}

double memory_rate(const Device *device) {
    return device->bytes_per_second > 0 ? 0.9 * device->bytes_per_second : 8 * clocks(device);
}

double simt_rate(const Device *device, Type type) {
    const double peak = peak_simt(device, type);
    return peak > 0 ? peak : (type_part(type) == TYPE_F64 ? 4 : 128) * clocks(device);
}

double tensor_rate(const Device *device, Type type) {
    const double peak = peak_tensor(device, type);
    const bool guesses = peak_simt(device, type) == 0 && type_part(type) != TYPE_F64;
    return peak > 0 ? peak : simt_rate(device, type) * (guesses ? 4 : 0.25);
}
