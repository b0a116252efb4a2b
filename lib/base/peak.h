// A GPU's peak arithmetic rates, in operations a second at its rated clock.
#pragma once

#include "lib/base/device.h"
#include "lib/base/type.h"

// From measurements of each unit, in operations per clock per SM.
UnitRates peak_rates_from(const double measured[UNIT_COUNT]);

// On the ordinary cores, in the type's sum type.
double peak_simt(const Device *device, Type type);
// On the tensor cores; 0 where they lack the type.
double peak_tensor(const Device *device, Type type);
// On the fastest unit that has the type natively: the denominator of pct_peak.
double peak_native(const Device *device, Type type);
