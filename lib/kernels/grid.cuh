// Which tile of C a block computes. Tiles are numbered through the whole batch along the grid's x,
// because its y and z end at 65535. Macros: TILE_M, TILE_N.
#pragma once

#include "lib/kernels/common.cuh"

// A tile's matrix of the batch, and its first row and column.
struct Corner {
    int64_t item;
    int row, column;
};

DEVICE unsigned tiles_per_matrix(const Shape &shape) {
    return CEIL_DIV((unsigned)shape.m, TILE_M) * CEIL_DIV((unsigned)shape.n, TILE_N);
}

// The numbers run down bands of BAND tile rows. With a BAND above 1, the blocks that run together
// cover a squarer part of C, and so share more of A and B in the L2.
template <unsigned BAND = 1> DEVICE Corner tile_corner(const Shape &shape, unsigned tile) {
    const unsigned down = CEIL_DIV((unsigned)shape.m, TILE_M);
    const unsigned across = CEIL_DIV((unsigned)shape.n, TILE_N);
    const unsigned item = tile / tiles_per_matrix(shape), within = tile % tiles_per_matrix(shape);
    const unsigned top = within / (BAND * across) * BAND, in_band = within - top * across;
    const unsigned height = BAND == 1 ? 1 : MIN(BAND, down - top);
    return {item, (int)(top + in_band % height) * TILE_M, (int)(in_band / height) * TILE_N};
}

// A stretch of one element's sum, straight from global memory.
DEVICE Sum dot_product(const Gemm &gemm, int64_t item, int64_t b_item, int row, int column,
                       int first_k, int end_k) {
    const auto &[a, b, c, shape] = gemm;
    Sum sum = {};
    for (int k = first_k; k < end_k; k++)
        add_product(
            sum,
            conjugate_if<A_CONJUGATED>(widen(a[index_of<A_TRANSPOSED>(shape.a, item, row, k)])),
            conjugate_if<B_CONJUGATED>(
                widen(b[index_of<B_TRANSPOSED>(shape.b, b_item, k, column)])));
    return sum;
}

// The launch's dynamic shared memory.
template <class T> DEVICE T &shared_as() {
    extern __shared__ __align__(128) uint8_t dynamic_shared[];
    return *(T *)dynamic_shared;
}

// What N neighbouring elements of C become, given their sums. `old` is not read when beta is 0.
template <int N>
DEVICE Vector<Out, N> results(const Shape &shape, Vector<Sum, N> sums, Vector<Out, N> old,
                              Vector<Out, N> bias = {}) {
#pragma unroll
    for (int i = 0; i < N; i++)
        store_result(shape, sums.at[i], &old.at[i], bias.at[i]);
    return old;
}
