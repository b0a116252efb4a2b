// cuBLAS at its best: the fastest of its candidates that passes the same checks as any kernel.
#pragma once

#include "tool/measure/workbench.h"

// Sought once for a workbench. NULL, with bench->no_baseline, if there is none.
Runner *baseline_for(Workbench *bench);
