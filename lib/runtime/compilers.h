// Compiles the kernels of a plan side by side, so that a first call waits only for the slowest.
#pragma once

#include "lib/runtime/modules.h"
#include "lib/runtime/plans.h"

// Any kernel that this leaves out, module_hold() compiles.
void compile_together(Modules *modules, const KeptPlan *plan);
