// From a timing to the figures of a row.
#pragma once

#include "bench/subject.h"
#include "bench/timing.h"
#include "core/result.h"

void rates_record(const Workbench *bench, const Subject *subject, const Timing *timing,
                  Result *result);
