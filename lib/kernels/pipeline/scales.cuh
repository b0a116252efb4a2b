// The scales of e4m3 operands, for the sums of one of `mma`'s lanes.
#pragma once

#include "lib/kernels/pipeline/pipeline.cuh"

// Core says where each sum lies.
template <class Core> class LaneScales {
    static constexpr int DOWN = WARP_M / 16, ACROSS = WARP_N / 8;
    // Wherever a warp's part starts, so many of its columns lie within one block.
    static constexpr int SEGMENT = common_divisor(WARP_N, SCALE_BLOCK);
    static constexpr bool OF_BLOCKS = SCALING == SCALING_BLOCK;

    float of_rows[2 * DOWN], of_columns[OF_BLOCKS ? WARP_N / SEGMENT : 2 * ACROSS];

  public:
    DEVICE LaneScales(const Shape &shape, Corner corner, int k_block) {
        const int top = corner.row + warp_start<true>(), left = corner.column + warp_start<false>();
#pragma unroll
        for (int i = 0; i < COUNT_OF(of_rows); i++) {
            const int row = top + i / 2 * 16 + Core::row_of(i % 2 * 2);
            of_rows[i] = a_scale_of(shape, MIN(row, shape.m - 1), k_block);
        }
#pragma unroll
        for (int i = 0; i < COUNT_OF(of_columns); i++) {
            const int column = left + (OF_BLOCKS ? i * SEGMENT : Core::column_of(i / 2, i % 2));
            of_columns[i] = b_scale_of(shape, (int)corner.item, k_block, MIN(column, shape.n - 1));
        }
    }

    // For sum n of a four.
    DEVICE float of(int four, int n) const {
        const int j = four % ACROSS;
        return of_rows[four / ACROSS * 2 + n / 2] *
               of_columns[OF_BLOCKS ? j * 8 / SEGMENT : 2 * j + n % 2];
    }
};
