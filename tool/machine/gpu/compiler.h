// Compiles and loads the tool's own kernels. For one caller thread.
#pragma once

#include "tool/machine/gpu/context.h"
#include "tool/machine/gpu/own_kernels.h"

// Starts compiling them all in the background, side by side, and the runtime's probe too.
void compiler_prepare(void);
// Returns once the runtime will find its probe in the cache.
void compiler_await_probe(void);

// gemmbench cannot do without it, so a failure ends the run.
CUfunction compiler_own_function(OwnKernel kernel);
