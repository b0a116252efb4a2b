#pragma once

#include <time.h>

static inline double clock_read(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// Seconds on a clock that all processes share and that never steps.
static inline double clock_seconds(void) {
    return clock_read(CLOCK_MONOTONIC);
}
