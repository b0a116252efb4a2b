// What all kernels share: the problem's types and layout, and the rule for an element of C.
#pragma once

#include "lib/base/epilogue.h"
#include "lib/base/scaling.h"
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
#ifndef A_CONJUGATED
#define A_CONJUGATED 0
#endif
#ifndef B_CONJUGATED
#define B_CONJUGATED 0
#endif
#ifndef GROUPED
#define GROUPED 0
#endif
#ifndef SCALING
#define SCALING SCALING_NONE
#endif
constexpr bool HAS_BIAS = EPILOGUE != EPILOGUE_NONE;

DEVICE Out bias_of(const Shape &shape, int column) {
    return HAS_BIAS ? ((const Out *)shape.bias)[column] : Out{};
}

template <class T> DEVICE T activated(T sum, Out bias) {
    if (HAS_BIAS)
        sum += widen(bias);
    if constexpr (EPILOGUE == EPILOGUE_BIAS_RELU)
        sum = relu(sum);
    if constexpr (EPILOGUE == EPILOGUE_BIAS_GELU)
        sum = gelu<Out>(sum);
    return sum;
}

// alpha sum + beta C and the epilogue, before it is narrowed. `old` is not read when beta is 0.
template <class T = Sum> DEVICE T scaled(const Shape &shape, T sum, const Out *old, Out bias = {}) {
    sum = times_scalar(sum, shape.alpha, shape.alpha_imag);
    if (READS_C)
        sum += times_scalar<T>(widen(*old), shape.beta, shape.beta_imag);
    return activated(sum, bias);
}

DEVICE void store_result(const Shape &shape, Sum sum, Out *element, Out bias = {}) {
    *element = narrow<Out>(scaled(shape, sum, element, bias));
}

// The group that a row of A and C belongs to, for a thread that works alone.
DEVICE int group_of(const Shape &shape, int row) {
    int first = 0, last = shape.groups - 1;
    while (first < last) {
        const int middle = (first + last) / 2;
        if (shape.group_ends[middle] > row)
            last = middle;
        else
            first = middle + 1;
    }
    return first;
}

// Whatever the array holds, a group lies within the `rows` of C.
DEVICE int group_start(const Shape &shape, int rows, int group) {
    return group ? MIN(MAX(shape.group_ends[group - 1], 0), rows) : 0;
}

// The last group that `has_begun`, or the first. A whole warp searches, and so waits for memory
// about once, where a bisection would wait at every step.
template <class Test> DEVICE int last_group_that(const Shape &shape, Test has_begun) {
    int last = 0;
#pragma unroll 8
    for (int group = 1 + threadIdx.x % WARP_SIZE; group < shape.groups; group += WARP_SIZE)
        last = has_begun(group) ? group : last;
#pragma unroll
    for (int gap = 1; gap < WARP_SIZE; gap *= 2) {
        const int other = __shfl_xor_sync(FULL_WARP, last, gap);
        last = MAX(last, other);
    }
    return last;
}

// The scales of a row of A and of a column of B, in the block of K with that number.
DEVICE const float &a_scale_of(const Shape &shape, int row, int k_block) {
    return shape.a_scales[index_of<true>(shape.a_scale_strides, 0, row, k_block)];
}

DEVICE const float &b_scale_of(const Shape &shape, int group, int k_block, int column) {
    constexpr bool BLOCKS = SCALING == SCALING_BLOCK;
    return shape.b_scales[index_of<BLOCKS>(shape.b_scale_strides, group, k_block,
                                           column / (BLOCKS ? SCALE_BLOCK : 1))];
}

// A kernel with programmatic dependent launch calls this before it touches global memory. It then
// lets the next kernel start in turn, whose set-up so overlaps this kernel's work.
DEVICE void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}
