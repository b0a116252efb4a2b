// What became of a case. Plain data with no pointers; a figure that is NaN is an empty cell.
#pragma once

#include "lib/base/device.h"
#include "tool/base/case.h"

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
    bool is_dropped;     // skipped by a heat of --tune, as too slow to win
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

    double predicted_us; // by the cost model of a built-in kernel

    double error;                       // the worst element's error over its allowance
    double rms_error, cublas_rms_error; // relative, on the --init data
    double peak_gflops, peak_gbps, clock_mhz;
    double watts, gflops_per_watt;
    char throttling[64];
    char disturbed[32]; // why the timing is doubtful: "shared", "paused", or both with '|'
    UserLaunch launch;  // how a user's kernel was launched, the inferred parts included
    char limits[256];   // the conditions under which an `ok` kernel is right

    // A user's file may settle what was not stated, and may hold more than one thing to judge.
    bool restated; // it ran on the problem below, not on the case's
    Problem problem;
    int parts;       // the rows that the case has, one for each Case.part; 0 stands for 1
    char entry[256]; // what this row judged, where the case did not name it
} Result;

// A skipped result with every figure empty.
Result result_blank(void);
const char *status_name(Status status);
bool status_has_speed(Status status);
// Wrong, crashed or timeout.
bool status_is_failure(Status status);
// Where one result must stand for several: the fastest, but the first failure before all others,
// since a fault must not hide behind a winner.
bool result_beats(const Result *rival, const Result *holder);
