// All that a kernel is told of its problem, beside the addresses of A, B and C.
#pragma once

#include "lib/base/portable.h"

// Alpha or beta, or a part of a complex one, in the type that sums are kept in.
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
    const void *bias; // of C's type, for each of its columns; every item has the same

    Scalar alpha_imag, beta_imag;
    int groups;                // if not 0, B has an item for each
    const int32_t *group_ends; // the row after each group's last
    const float *a_scales, *b_scales;
    Strides a_scale_strides, b_scale_strides; // as problem_scales() gives them; 0 without scales
} Shape;
