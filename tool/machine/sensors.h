// What a machine reports of its own state.
#pragma once

// A figure that is unknown is 0.
typedef struct {
    double clock_mhz;
    double watts, limit_watts; // the draw of the last moments, and what its mean may be
    char throttling[64];
} Sensors;
