// Checks and times anything that computes the problem.
#pragma once

#include "tool/base/result.h"
#include "tool/measure/trial.h"

// Fills in the result if every trial passes. Otherwise it gives the one that failed.
Trial measure(Workbench *bench, Runner *runner, Result *result);
