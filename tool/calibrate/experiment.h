// A product and a way to compute it, whose time tells the cost models something.
#pragma once

#include "lib/plan/kernel.h"

typedef struct {
    Problem problem;
    const Kernel *kernel;
    Tile tile;
    const char *defines; // as in Request
    double seconds;      // as measured; NaN if it was not
} Experiment;

// What a profile makes of an experiment.
typedef struct {
    double seconds;     // NaN if there is no plan
    uint64_t design;    // the same for two plans that launch the same work
    const char *kernel; // whose plan it is
} Forecast;

Forecast experiment_forecast(const Experiment *experiment, const Device *device,
                             const CostProfile *profile);

// `auto` on a random product. Both of these advance `random`.
Experiment experiment_draw(const Device *device, uint64_t *random);

// Other kernels, tiles and settings for its product, which the profile thinks are not much slower.
// Writes up to `limit` of them, and counts them.
int experiment_rivals(const Experiment *experiment, const Device *device,
                      const CostProfile *profile, uint64_t *random, Experiment *rivals, int limit);
