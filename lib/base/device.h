// A GPU or the CPU, described in plain data: all that planning and reporting need to know of it.
#pragma once

#include "lib/base/portable.h"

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
    char driver_version[32], cublas_version[32];
} Device;
