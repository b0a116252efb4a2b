// Catches a user's host code that keeps something from one call for the next.
#pragma once

#include "tool/diagnose/findings.h"
#include "tool/measure/workbench.h"

// One that compares its inputs with earlier ones may be right every time, and yet do no work while
// it is timed. True, with the reason, if inputs that it has seen always take much less time.
bool keeps_answers(Workbench *bench, Runner *runner, Reason *why);

// For one that was right on the exact pass, and wrong on the inputs that followed.
void look_for_kept_inputs(Workbench *bench, Runner *runner, Findings *findings);
