// One element of C, straight from global memory: the work of a thread of `naive` or `coalesced`.
// Macros: ADDS, for C = A + B.
#pragma once

#include "lib/kernels/grid.cuh"

DEVICE void compute_element(const Gemm &gemm, int64_t item, int row, int column) {
    const auto &[a, b, c, shape] = gemm;
    if (row >= shape.m || column >= shape.n)
        return;
    Sum sum = 0;
    if (ADDS) {
        sum = widen(a[index_of<A_TRANSPOSED>(shape.a, item, row, column)]) +
              widen(b[index_of<B_TRANSPOSED>(shape.b, item, row, column)]);
    } else {
        for (int k = 0; k < shape.k; k++)
            sum += widen(a[index_of<A_TRANSPOSED>(shape.a, item, row, k)]) *
                   widen(b[index_of<B_TRANSPOSED>(shape.b, item, k, column)]);
    }
    store_result(shape, sum, &c[index_of(shape.c, item, row, column)], bias_of(shape, column));
}
