// One element of C, straight from global memory: the work of a thread of `naive` or `coalesced`.
// Macros: ADDS, for C = A + B.
#pragma once

#include "lib/kernels/grid.cuh"

DEVICE void compute_element(const In *a, const In *b, Out *c, const Shape &shape, int64_t item,
                            int row, int column) {
    if (row >= shape.m || column >= shape.n)
        return;
    const int64_t c_start = item * shape.m * shape.n;
    Sum sum = 0;
    if (ADDS) {
        const int64_t straight = c_start + c_index(shape, row, column);
        const int64_t transposed = c_start + (int64_t)column * shape.m + row;
        sum = widen(a[A_TRANSPOSED ? transposed : straight]) +
              widen(b[B_TRANSPOSED ? transposed : straight]);
    } else {
        a += item * shape.m * shape.k;
        b += item * shape.k * shape.n;
        for (int k = 0; k < shape.k; k++)
            sum += widen(a[a_index(shape, row, k)]) * widen(b[b_index(shape, k, column)]);
    }
    store_result(shape, sum, &c[c_start + c_index(shape, row, column)]);
}
