// The tool's own kernels, from own_kernels.cu. For one caller thread.
#pragma once

#include "lib/plan/plan.h"
#include "tool/machine/gpu/context.h"

// Starts compiling it in the background.
void compiler_request(const Source *source);

// A kernel that gemmbench cannot do without. `module` starts as NULL, and keeps it loaded.
CUfunction compiler_own_function(const Source *source, CUmodule *module, const char *name);
