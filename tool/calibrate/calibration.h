// Fits a cost profile in rounds, and races it against another. It knows the GPU only by a Timer.
#pragma once

#include "tool/calibrate/experiment.h"

typedef enum { PHASE_FITTING, PHASE_RACING } Phase;

// Times the experiments in order, as the profile plans them, until the fitting or this side of the
// race has used up its time. Gives how many it came to, of which some may be left without a time.
typedef int Timer(const CostProfile *profile, Experiment *experiments, int count, Phase phase);

typedef struct {
    CostProfile profile;
    int timed;
    // The race, on fresh products for which the two profiles make `auto` choose differently.
    int raced;
    double speed_up;            // the new one's, in geometric mean; NaN if none was raced
    double error, holder_error; // of their forecasts, as a typical share of the time
} Calibration;

// `holder` is the profile that has been in use.
Calibration calibrate(const Device *device, const CostProfile *start, const CostProfile *holder,
                      Timer *timer);
