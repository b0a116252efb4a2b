// One element of C, straight from global memory: the work of a thread of `naive` or `coalesced`.
// Macros: ADDS, for C = A + B.
#pragma once

#include "lib/kernels/grid.cuh"

template <class T = Sum>
DEVICE T product_element(const Gemm &gemm, int64_t item, int row, int column) {
    const Shape &shape = gemm.shape;
    const int64_t b_item = GROUPED ? group_of(shape, row) : item;
    if constexpr (SCALING == SCALING_NONE) {
        return dot_product(gemm, item, b_item, row, column, 0, shape.k);
    } else {
        const int depth = SCALING == SCALING_BLOCK ? SCALE_BLOCK : shape.k;
        T sum = 0;
        for (int k = 0, block = 0; k < shape.k; k += depth, block++) {
            const T part = dot_product(gemm, item, b_item, row, column, k, MIN(k + depth, shape.k));
            sum += part * a_scale_of(shape, row, block) * b_scale_of(shape, b_item, block, column);
        }
        return sum;
    }
}

DEVICE void compute_element(const Gemm &gemm, int64_t item, int row, int column) {
    const auto &[a, b, c, shape] = gemm;
    if (row >= shape.m || column >= shape.n)
        return;
    const Sum sum = ADDS ? widen(a[index_of<A_TRANSPOSED>(shape.a, item, row, column)]) +
                               widen(b[index_of<B_TRANSPOSED>(shape.b, item, row, column)])
                         : product_element(gemm, item, row, column);
    store_result(shape, sum, &c[index_of(shape.c, item, row, column)], bias_of(shape, column));
}
