// The launch of lib/kernels/probe.cuh: PROBE_TRIALS blocks along x for each ArithmeticUnit along y.
#pragma once

#include "lib/base/unit_rates.h"

enum { PROBE_TRIALS = 16, PROBE_THREADS = 512 };

// Operations per clock. What else runs on the GPU can only lower one.
typedef struct {
    double of[UNIT_COUNT][PROBE_TRIALS];
} ProbeReadings;
