// The scales of e4m3 operands. Those of whole rows and columns are applied to the finished sums.
// Those of blocks are applied in promotion, which they turn from an add into a multiply-add. A warp
// beside the producer copies each k-step's to its stage.
#pragma once

#include "lib/kernels/wgmma/old_c.cuh"

// For a row or a column of the product, which may lie beyond it.
template <bool OF_ROW>
DEVICE const float *scale_of(const Shape &shape, const Piece &piece, int index, int k_step) {
    index = min(index, (OF_ROW ? shape.m : shape.n) - 1);
    return OF_ROW != C_TRANSPOSED ? &a_scale_of(shape, index, k_step)
                                  : &b_scale_of(shape, GROUPED ? piece.group : 0, k_step, index);
}

// Brings what apply_row_scales() will read to the L1 cache.
DEVICE void prefetch_row_scales(const Shape &shape, const Piece &piece, int top) {
    const int lane = lane_index();
    prefetch_to_l1(
        scale_of<true>(shape, piece, top + lane / 16 % SLABS * SLAB_ROWS + lane % 16, 0));
    prefetch_to_l1(scale_of<false>(shape, piece, piece.column + min(8 * lane, TILE_N - 1), 0));
}

template <class Sum>
DEVICE void apply_row_scales(Sum (&sums)[SLABS][SLAB_SUMS], const Shape &shape, const Piece &piece,
                             int top) {
    float of_rows[SLABS][2], of_columns[CEIL_DIV(TILE_N, WARP_SIZE)];
#pragma unroll
    for (int i = 0; i < 2 * SLABS; i++)
        of_rows[i / 2][i % 2] =
            *scale_of<true>(shape, piece, top + i / 2 * SLAB_ROWS + row_of_sum(i % 2 * 2), 0);
#pragma unroll
    for (int i = 0; i < COUNT_OF(of_columns); i++)
        of_columns[i] =
            *scale_of<false>(shape, piece, piece.column + i * WARP_SIZE + lane_index(), 0);
#pragma unroll
    for (int column = 0; column < SLAB_SUMS / 2; column++) {
        const int first = column / 2 * 4 + column % 2;
        const float scale = __shfl_sync(FULL_WARP, of_columns[column / 8], column_of_sum(first));
#pragma unroll
        for (int i = 0; i < 2 * SLABS; i++)
            sums[i / 2][first + i % 2 * 2] *= of_rows[i / 2][i % 2] * scale;
    }
}

// A k-step has a scale for each of the tile's rows of the user's A, and one for each segment of its
// columns of the user's B.
constexpr int A_SCALES = C_TRANSPOSED ? TILE_N : TILE_M, B_SIDE = C_TRANSPOSED ? TILE_M : TILE_N;
constexpr int SEGMENT = scale_segment(B_SIDE), SEGMENTS = B_SIDE / SEGMENT;

// Each lap has its own, so a stage can go back before its scales have been used.
DEVICE float *scales_of_stage(const Stage &stage) {
    return (float *)(shared_memory + SCALES_OFFSET +
                     (2 * stage.index + stage.lap) * (STAGE_SCALE_BYTES / 2));
}

// Within each 16, the scales that one lane needs are neighbours.
DEVICE int slot_of_a_scale(int row) {
    return C_TRANSPOSED     ? row / 16 * 16 + row / 2 % 4 * 4 + row / 8 % 2 * 2 + row % 2
           : A_IN_REGISTERS ? row
                            : row / 16 * 16 + row % 8 * 2 + row / 8 % 2;
}

// The block scales of one piece, for a whole warp to move.
class PieceScales {
    const int a_step;
    int rows;
    const float *of_a, *of_b; // at the next k-step; the second is that of this lane's segment

  public:
    DEVICE PieceScales(const Shape &shape, const Piece &piece) : a_step(shape.a_scale_strides.ld) {
        const int row = C_TRANSPOSED ? piece.column : piece.row,
                  column = C_TRANSPOSED ? piece.row : piece.column;
        const int end =
            C_TRANSPOSED ? column_end(shape, piece.ragged_end) : row_end(shape, piece.ragged_end);
        rows = max(min(end - row, A_SCALES), 0);
        of_a = scale_of<!C_TRANSPOSED>(shape, piece, row, piece.first);
        of_b = scale_of<C_TRANSPOSED>(shape, piece, column + lane_index() % SEGMENTS * SEGMENT,
                                      piece.first);
    }

    // Each lane arrives at `full` when its copies have landed, even for a stage of the old C.
    DEVICE void load_next(const Stage &stage, bool is_k_step) {
        const int lane = lane_index(), count = is_k_step ? rows : 0;
        float *to = scales_of_stage(stage);
#pragma unroll
        for (int first = 0; first < A_SCALES; first += WARP_SIZE)
            if (first + lane < count)
                copy_async<4>(to + first + slot_of_a_scale(lane), of_a + first + lane);
        if (count && lane < SEGMENTS)
            copy_async<4>(to + A_SCALES + lane, of_b);
        barrier_arrive_after_copies(stage.full());
        of_a += a_step, of_b++;
    }
};

DEVICE void load_block_scales(const Shape &shape, const TileOrder &order) {
    Stage stage;
    Piece piece;
    for (Walk walk(order); walk.next(piece);) {
        ask_as_warp();
        PieceScales scales(shape, piece);
        const int end = piece.end + (piece.end == order.k_steps ? OLD_STAGES : 0);
#pragma unroll 1
        for (int k_step = piece.first; k_step < end; k_step++, stage.advance()) {
            barrier_await(stage.empty(), stage.lap ^ 1);
            scales.load_next(stage, k_step < piece.end);
        }
    }
    commit_copies();
    await_copies<0>();
}

// The block scales of one of a warp's slabs, in one k-step.
class SlabScales {
    const float *scales;
    float2 of_rows;
    Vector<float, C_TRANSPOSED ? 1 : ROUND_UP(SEGMENTS, 4)> of_columns;

  public:
    // `top` is the warp's first row within the tile.
    DEVICE void load(const Stage &stage, int top) {
        scales = scales_of_stage(stage);
        if (SCALING == SCALING_BLOCK && C_TRANSPOSED) {
            of_rows.x = scales[A_SCALES + top / SEGMENT];
        } else if (SCALING == SCALING_BLOCK) {
            of_rows = ((const float2 *)(scales + top))[lane_index() / 4];
            of_columns = *(const decltype(of_columns) *)(scales + A_SCALES);
        }
    }

    // For a lane's eight sums in 16 columns.
    DEVICE Vector<float, 8> of_sums(int first) const {
        Vector<float, 4> own = {};
        if (SCALING == SCALING_BLOCK && C_TRANSPOSED)
            own = ((const Vector<float, 4> *)(scales + 2 * first))[lane_index() % 4];
        Vector<float, 8> products;
#pragma unroll
        for (int i = 0; i < 8; i++)
            products.at[i] = C_TRANSPOSED
                                 ? of_rows.x * own.at[i / 4 * 2 + i % 2]
                                 : (i / 2 % 2 ? of_rows.y : of_rows.x) *
                                       of_columns.at[C_TRANSPOSED ? 0 : 2 * first / SEGMENT];
        return products;
    }
};
