// What all kernels share: the problem's types and layout, and the rule for an element of C.
#pragma once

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

// alpha sum + beta C, before it is narrowed. `old` is not read when beta is 0.
DEVICE Sum scaled(const Shape &shape, Sum sum, const Out *old) {
    sum *= scalar_as<Sum>(shape.alpha);
    if (READS_C)
        sum += scalar_as<Sum>(shape.beta) * widen(*old);
    return sum;
}

DEVICE void store_result(const Shape &shape, Sum sum, Out *element) {
    *element = narrow<Out>(scaled(shape, sum, element));
}

// A kernel with programmatic dependent launch calls this before it touches global memory. It then
// lets the next kernel start in turn, whose set-up so overlaps this kernel's work.
DEVICE void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}
