// Runs a call in the runtime of its stream's GPU, which is started when it is first needed.
#pragma once

#include "lib/preload/choice.h"

// Unless the outcome is OUTCOME_OURS or OUTCOME_SPOILT, cuBLAS can still do the call.
Outcome engine_run(const Route *route, const GemmbenchCall *call);
