// The plain way to move a tile, an element at a time, for `tiled`, `outer` and `add`.
// Macros: THREADS, in a one-dimensional block.
#pragma once

#include "lib/kernels/grid.cuh"

// A matrix of the batch, which is stored column by column if TRANSPOSED.
template <bool TRANSPOSED> struct MatrixView {
    const In *first;
    Strides strides;
    int rows, columns;

    DEVICE MatrixView(const In *batch, Strides strides, int64_t item, int rows, int columns)
        : first(batch + item * strides.item), strides(strides), rows(rows), columns(columns) {}

    // Zero beyond the edges, where it adds nothing to a sum.
    DEVICE Sum at(int row, int column) const {
        if (row >= rows || column >= columns)
            return 0;
        return widen(first[index_of<TRANSPOSED>(strides, 0, row, column)]);
    }
};

// The whole block fills the first COLUMNS of each row of `tile`. Neighbouring threads read
// neighbouring addresses in either layout.
template <int COLUMNS, int ROWS, int PITCH, bool TRANSPOSED>
DEVICE void load_tile(Sum (&tile)[ROWS][PITCH], MatrixView<TRANSPOSED> matrix, int top, int left) {
#pragma unroll 16
    for (unsigned pass = 0; pass < CEIL_DIV(ROWS * COLUMNS, THREADS); pass++) {
        const unsigned i = pass * THREADS + threadIdx.x;
        const int row = TRANSPOSED ? i % ROWS : i / COLUMNS;
        const int column = TRANSPOSED ? i / ROWS : i % COLUMNS;
        if (ROWS * COLUMNS % THREADS == 0 || i < ROWS * COLUMNS)
            tile[row][column] = matrix.at(top + row, left + column);
    }
}

// Stores row y, column x of the block's tile of C, unless that lies beyond an edge.
DEVICE void store_in_tile(Out *c, const Shape &shape, Corner corner, int y, int x, Sum sum) {
    const int row = corner.row + y, column = corner.column + x;
    if (row < shape.m && column < shape.n)
        store_result(shape, sum, &c[index_of(shape.c, corner.item, row, column)],
                     bias_of(shape, column));
}
