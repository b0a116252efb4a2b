// GPUs to plan for, one of each architecture that the kernels claim.
#pragma once

#include "lib/base/device.h"

static inline Device test_device(int arch) {
    const size_t shared_kib = arch == 75                  ? 64
                              : arch == 80                ? 163
                              : arch == 90 || arch == 100 ? 227
                                                          : 99;
    return (Device){.is_gpu = true,
                    .name = "Tesla T4",
                    .arch = arch,
                    .processors = 132,
                    .large_clusters = {30, 15},
                    .clock_mhz = 1980,
                    .bytes_per_second = 3.352e12,
                    .memory_bytes = 80ULL << 30,
                    .cache_bytes = 50 << 20,
                    .shared_bytes_per_block = shared_kib << 10,
                    .shared_bytes_per_sm = (shared_kib + (arch > 75)) << 10,
                    .threads_per_sm = arch == 75         ? 1024
                                      : shared_kib == 99 ? 1536
                                                         : 2048};
}

static const int test_archs[] = {75, 80, 86, 89, 90, 100, 120};
