// gemmbench_run() and gemmbench_prepare(), with what only the tool needs of them: to force a
// kernel, and to learn all about the plan.
#pragma once

#include "lib/api/call.h"

// All zero is what the public functions pass.
typedef struct {
    const Kernel *kernel;
    const char *defines; // as in Request
} Forced;

// These two return a GEMMBENCH_ code. The summary's tile is in the call's own order.
int door_run(Runtime *runtime, const GemmbenchCall *call, Forced forced, PlanSummary *summary,
             Reason *why);
int door_prepare(Runtime *runtime, const GemmbenchCall *call, Forced forced, PlanSummary *summary,
                 Reason *why);

// As runtime_steps().
int door_steps(Runtime *runtime, const GemmbenchCall *call, Forced forced,
               Step steps[PLAN_STEP_LIMIT]);
