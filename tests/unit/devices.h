// GPUs to plan for, one of each architecture that the kernels claim.
#pragma once

#include "lib/base/device.h"

static inline Device test_device(int arch) {
    Device device = {.is_gpu = true,
                     .name = "test GPU",
                     .processors = 132,
                     .large_clusters = {30, 15},
                     .clock_mhz = 1980,
                     .bytes_per_second = 3.352e12,
                     .memory_bytes = 80ULL << 30,
                     .cache_bytes = 50 << 20};
    device_as_architecture(&device, arch);
    return device;
}

static const int test_archs[] = {75, 80, 86, 89, 90, 100, 120};
