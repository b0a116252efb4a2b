// The sizes and scales of a problem, as a kernel receives them.
#pragma once

#include "lib/base/portable.h"

// Alpha or beta, in the type that sums are kept in.
typedef union {
    double as_f64;
    float as_f32;
    uint32_t as_u32;
} Scalar;

typedef struct {
    int m, n, k, batch;
    Scalar alpha, beta;
} Shape;
