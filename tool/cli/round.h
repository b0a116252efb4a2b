// In the worker: how a round of --tune spares itself the measuring of a loser, and the diagnosis.
#pragma once

#include "tool/cli/bench.h"
#include "tool/measure/trial.h"
#include "tool/user/subject.h"

// Whether the screening found the subject too slow to win. If so, the result is final.
bool round_drops(const Case *request, Result *result);

// Stands in for diagnose(), and records only what has been seen so far. It closes the subject if
// the worker stays fit.
WorkerState round_fail(Subject *subject, const Trial *failure, Result *result);
