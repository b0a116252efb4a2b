// Launches on the GPU's stream.
#pragma once

#include "lib/runtime/function.h"
#include "tool/machine/gpu/context.h"

// Lets the function have that much dynamic shared memory.
static inline bool launch_allow_shared(CUfunction function, unsigned shared_bytes, Reason *why) {
    return function_allow_shared(&gpu.driver, function, shared_bytes, why);
}

static inline bool launch_function(CUfunction function, Geometry geometry, void **args,
                                   Reason *why) {
    return function_launch(&gpu.driver, function, geometry, gpu.stream, args, why);
}
