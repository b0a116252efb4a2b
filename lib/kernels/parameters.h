// A kernel takes one struct of parameters, which its planner fills in. This is the one that most
// kernels take, and that the others' contain.
#pragma once

#include "lib/kernels/shape.h"

// A pointer, which the host leaves for each call to fill in. Only a kernel knows its types.
#ifdef __cplusplus
#define ON_DEVICE(type) type *
#else
#define ON_DEVICE(type) void *
#endif

typedef struct {
    ON_DEVICE(const In) a;
    ON_DEVICE(const In) b;
    ON_DEVICE(Out) c;
    Shape shape;
} Gemm;
