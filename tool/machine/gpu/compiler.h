// Kernels for the open GPU: from the cache, or compiled on background threads. For one caller
// thread.
#pragma once

#include "lib/plan/plan.h"
#include "tool/machine/gpu/context.h"

// Returns at once.
void compiler_request(const Source *source);

// Waits for the cubin, and loads it.
bool compiler_load(const Source *source, CUmodule *module, Reason *why);

// A kernel that gemmbench cannot do without. `module` starts as NULL, and keeps it loaded.
CUfunction compiler_own_function(const Source *source, CUmodule *module, const char *name);
