// A function that compares its inputs with earlier ones may be right every time, and yet do no work
// while it is timed.
#pragma once

#include "tool/measure/workbench.h"

// Whether inputs that it has seen always take much less time than new ones. If so, the reason.
bool keeps_answers(Workbench *bench, Runner *runner, Reason *why);
