// Fits a profile's constants to measured times, by least squares on the logarithms of both.
#pragma once

#include "tool/base/list.h"
#include "tool/calibrate/experiment.h"

typedef struct {
    const Device *device;
    CostProfile start; // a constant stays near this unless the times say otherwise
    CostProfile profile;
    List observations;
} Fit;

Fit fit_start(const Device *device, const CostProfile *start);
void fit_free(Fit *fit);

// Adds an experiment that was timed as `fit->profile` plans it.
void fit_observe(Fit *fit, const Experiment *experiment);
// Moves `fit->profile` towards the one that best explains all that was observed.
void fit_improve(Fit *fit);
