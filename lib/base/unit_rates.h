// How fast each arithmetic unit of an SM is.
#pragma once

#include "lib/base/portable.h"

typedef enum {
    UNIT_F32,
    UNIT_F64,
    UNIT_I32,
    UNIT_TENSOR_F64, // this and the rest are the tensor cores
    UNIT_TENSOR_TF32,
    UNIT_TENSOR_F16,
    UNIT_TENSOR_I8,
    UNIT_TENSOR_E4M3,
    UNIT_COUNT
} ArithmeticUnit;

// Dense operations per clock per SM, a multiply-add counting as two, with sums of 32 bits or more.
// 0 where there is no such unit.
typedef struct {
    int of[UNIT_COUNT];
} UnitRates;
