// A GPU or the CPU, described in plain data: all that planning and reporting need to know of it.
#pragma once

#include "lib/base/text.h"
#include "lib/base/unit_rates.h"

// The first with clusters and programmatic dependent launch.
#define HOPPER_ARCH 90

typedef struct {
    bool is_gpu;
    char name[128], uuid[48];
    int arch;                         // compute capability times ten: 90 for Hopper
    int processors;                   // SMs, or CPU threads
    double clock_mhz;                 // rated
    double bytes_per_second;          // of its memory, rated; 0 if unknown
    size_t memory_bytes, cache_bytes; // the cache is the last level
    size_t shared_bytes_per_block, shared_bytes_per_sm;
    int threads_per_sm;
    int large_clusters[2]; // how many of 4, and of 8, fit at once with a block to each SM
    UnitRates rates;
    bool is_imitation; // a later GPU runs the PTX of `arch`, under that one's limits
    char driver_version[32], cublas_version[32];
} Device;

// Gives it an architecture's limits and usual rates. False if those are unknown.
bool device_as_architecture(Device *device, int arch);
// Makes a real GPU stand in for an earlier one, if it can.
bool device_imitate(Device *device, int arch, Reason *why);
