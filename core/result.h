// What became of a case. Plain data with no pointers; a figure that is NaN is an empty cell.
#pragma once

#include "core/case.h"
#include "core/device.h"

typedef enum {
    STATUS_OK,
    STATUS_UNCHECKED,
    STATUS_WRONG,
    STATUS_CRASHED,
    STATUS_TIMEOUT,
    STATUS_SKIPPED
} Status;

typedef struct {
    Status status;
    bool machine_failed; // skipped through no fault of the request: exit code 3
    Device device;       // what it ran on
    Tile tile;           // the full tile that was used
    char chosen[64];     // the kernel that really ran, under `auto` or after a fallback
    char products[16];   // what an emulation multiplied, such as "3xf16"
    char fault[128];     // names joined by '|', the most telling first
    char detail[1024];

    // Set only where the status is ok or unchecked.
    double time_us, gflops, gbps, pct_peak, pct_roofline, noise_pct;
    double cublas_us, vs_cublas;
    char timing[8]; // "graph", "direct" or "host"

    double error;                       // the worst element's error over its allowance
    double rms_error, cublas_rms_error; // relative, on the --init data
    double peak_gflops, peak_gbps, clock_mhz;
    char throttling[64];
    UserLaunch launch; // how a user's kernel was launched, the inferred parts included
    bool retyped;      // a user's kernel ran in the two types below, not in the case's
    Type type, out;
} Result;

// A skipped result with every figure empty.
Result result_blank(void);
const char *status_name(Status status);
bool status_has_speed(Status status);
