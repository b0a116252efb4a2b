// What all kernels share: the problem's types and layout, and the rule for an element of C.
#pragma once

#include "lib/kernels/types.cuh"

using In = IN_TYPE;
using Out = OUT_TYPE;
using Sum = SumOf<In>;

constexpr int WARP_SIZE = 32;
constexpr unsigned FULL_WARP = 0xFFFFFFFF;

// Offsets within one matrix of the batch.
DEVICE int64_t a_index(const Shape &shape, int row, int k) {
    return A_TRANSPOSED ? (int64_t)k * shape.m + row : (int64_t)row * shape.k + k;
}

DEVICE int64_t b_index(const Shape &shape, int k, int column) {
    return B_TRANSPOSED ? (int64_t)column * shape.k + k : (int64_t)k * shape.n + column;
}

DEVICE int64_t c_index(const Shape &shape, int row, int column) {
    return (int64_t)row * shape.n + column;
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

// A step that starts early calls this before it touches global memory. It then lets the next
// kernel start in turn, whose set-up so overlaps this kernel's work.
DEVICE void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}
