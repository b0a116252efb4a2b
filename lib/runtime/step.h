// Launches a step of a plan, with its parameters bound to those of one call.
#pragma once

#include "lib/plan/plan.h"
#include "lib/runtime/gpu.h"

typedef struct {
    char *buffers[BUFFER_COUNT];
    const Problem *problem; // for its alpha and beta
} Arguments;

bool step_launch(const Gpu *gpu, const Step *step, CUfunction function, const Arguments *arguments,
                 CUstream stream, Reason *why);
