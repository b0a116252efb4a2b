// From a timing to the figures of a row.
#pragma once

#include "tool/base/result.h"
#include "tool/measure/timing.h"

// `runner` is NULL where it fell back to a native kernel.
void rates_record(const Workbench *bench, const Runner *runner, const Timing *timing,
                  Result *result);
