// What all kernels share: the problem's types and layout, and the rule for an element of C.
#pragma once

#include "lib/base/epilogue.h"
#include "lib/kernels/activation.cuh"
#include "lib/kernels/types.cuh"

using In = IN_TYPE;
using Out = OUT_TYPE;
using Sum = SumOf<In>;

#include "lib/kernels/parameters.h"

constexpr int WARP_SIZE = 32;
constexpr unsigned FULL_WARP = 0xFFFFFFFF;

// Where an element is stored, in a matrix whose lines are its rows or, if TRANSPOSED, its columns.
template <bool TRANSPOSED = false>
DEVICE int64_t index_of(Strides strides, int64_t item, int row, int column) {
    return item * strides.item +
           (TRANSPOSED ? (int64_t)column * strides.ld + row : (int64_t)row * strides.ld + column);
}

#ifndef EPILOGUE
#define EPILOGUE EPILOGUE_NONE
#endif
constexpr bool HAS_BIAS = EPILOGUE != EPILOGUE_NONE;

DEVICE Out bias_of(const Shape &shape, int column) {
    return HAS_BIAS ? ((const Out *)shape.bias)[column] : Out{};
}

// alpha sum + beta C and the epilogue, before it is narrowed. `old` is not read when beta is 0.
template <class T = Sum> DEVICE T scaled(const Shape &shape, T sum, const Out *old, Out bias = {}) {
    sum *= scalar_as<T>(shape.alpha);
    if (READS_C)
        sum += scalar_as<T>(shape.beta) * widen(*old);
    if (HAS_BIAS)
        sum += widen(bias);
    if constexpr (EPILOGUE == EPILOGUE_BIAS_RELU)
        sum = relu(sum);
    if constexpr (EPILOGUE == EPILOGUE_BIAS_GELU)
        sum = gelu<Out>(sum);
    return sum;
}

DEVICE void store_result(const Shape &shape, Sum sum, Out *element, Out bias = {}) {
    *element = narrow<Out>(scaled(shape, sum, element, bias));
}

// A kernel with programmatic dependent launch calls this before it touches global memory. It then
// lets the next kernel start in turn, whose set-up so overlaps this kernel's work.
DEVICE void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}
