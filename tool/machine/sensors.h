// What a machine reports of its own state.
#pragma once

typedef struct {
    double clock_mhz; // 0 if unknown
    char throttling[64];
} Sensors;
