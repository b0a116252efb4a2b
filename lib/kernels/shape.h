// The sizes, scales and strides of a problem, as a kernel receives them.
#pragma once

#include "lib/base/portable.h"

// Alpha or beta, in the type that sums are kept in.
typedef union {
    double as_f64;
    float as_f32;
    uint32_t as_u32;
} Scalar;

// In elements: from one stored line to the next, and from one item of the batch to the next.
typedef struct {
    int ld;
    int64_t item;
} Strides;

typedef struct {
    int m, n, k, batch;
    Scalar alpha, beta;
    Strides a, b, c;
} Shape;
