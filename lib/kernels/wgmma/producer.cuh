// The producer: one thread that keeps the ring full by TMA.
#pragma once

#include "lib/kernels/wgmma/old_c.cuh"
#include "lib/kernels/wgmma/scheme.cuh"

// An operand's rows in one tile, of which each of the PARTS blocks that share it loads a part.
// A line of 128 bytes holds LINE elements.
//
// TMA is slow to fill rows beyond the matrix with zeros. They feed only sums that are never stored,
// so they are left as they are, and the last rows come through a map with a shorter box.
template <bool K_MAJOR, int LINE, int ROWS, int PARTS, bool RAGGED> struct Strip {
    const OperandMaps &maps;
    int item, first_row, rows_left, part;

    DEVICE int bytes() const {
        const int rows = max(min(rows_left, ROWS), 0);
        return (RAGGED    ? ROUND_UP(rows, WIDTH_STEP)
                : K_MAJOR ? rows
                          : ROUND_UP(rows, LINE)) *
               ROW_BYTES;
    }

    // Calls move(offset in the tile, map, coordinates) for each box of this block's part.
    template <class Move> DEVICE void for_each_box(int k_step, Move move) const {
        if constexpr (RAGGED) {
            static_assert(K_MAJOR);
            const int steps = CEIL_DIV(rows_left, WIDTH_STEP), per_slab = SLAB_ROWS / WIDTH_STEP;
            const int slabs = (unsigned)steps / per_slab,
                      boxes = slabs + (unsigned)steps % per_slab;
#pragma unroll 1
            for (int box = part; box < boxes; box += PARTS) {
                const int row = (box + min(box, slabs) * (per_slab - 1)) * WIDTH_STEP;
                move(row * ROW_BYTES, box < slabs ? maps.whole : maps.edge,
                     int3{k_step * LINE, first_row + row, 0});
            }
        } else if constexpr (K_MAJOR) {
            const int first = part * (ROWS / PARTS);
            if (first < rows_left)
                move(first * ROW_BYTES, first + ROWS / PARTS <= rows_left ? maps.whole : maps.edge,
                     int3{k_step * LINE, first_row + first, item});
        } else {
            const int first = part * (LINE / PARTS);
#pragma unroll
            for (int row = 0; row < ROWS; row += LINE)
                if (row < rows_left)
                    move((row + first) * ROW_BYTES, maps.whole,
                         int3{first_row + row, k_step * LINE + first, item});
        }
    }

    DEVICE void prefetch(int k_step) const {
        for_each_box(k_step, [](int, const EncodedMap &map, int3 at) { tma_prefetch(map, at); });
    }

    DEVICE void load(int k_step, uint32_t tile, uint32_t barrier, uint16_t receivers) const {
        for_each_box(k_step, [=](int offset, const EncodedMap &map, int3 at) {
            if constexpr (PARTS > 1)
                tma_multicast(tile + offset, map, at, barrier, receivers);
            else
                tma_load(tile + offset, map, at, barrier);
        });
    }
};

// A tile of a group is claimed so many k-steps before it is needed.
constexpr int CLAIM_STEPS = 5;

struct Producer {
    const OperandMaps &a, &b;
    const OldCMaps &old_c;
    const Shape &shape;
    const TileOrder &order;

    static DEVICE int item_of(Strides operand, const Piece &piece) {
        return !operand.item ? 0 : GROUPED ? piece.group : piece.item;
    }

    DEVICE Strip<A_K_MAJOR, A_LINE, TILE_M, CLUSTER_N, GROUPED && !C_TRANSPOSED>
    strip_of_a(const Piece &piece) const {
        return {a, item_of(shape.a, piece), piece.row, row_end(shape, piece.ragged_end) - piece.row,
                rank_across()};
    }

    DEVICE Strip<B_K_MAJOR, STEP_K, TILE_N, CLUSTER_M, GROUPED && C_TRANSPOSED>
    strip_of_b(const Piece &piece) const {
        return {b, item_of(shape.b, piece), piece.column,
                column_end(shape, piece.ragged_end) - piece.column, rank_down()};
    }

    // Safe while the previous kernel still runs, since all its writes pass through the same cache.
    DEVICE void prefetch() const {
        prefetch_map(a.whole);
        prefetch_map(b.whole);
        prefetch_map(a.edge);
        prefetch_map(b.edge);
        if (OLD_C_IN_RING)
            prefetch_map(old_c.chunks);
        Piece piece;
        if (!EvenWalk(order).next(piece))
            return;
            // Of the clusters that share a strip, one is enough.
#pragma unroll 1
        for (int k_step = piece.first; k_step < min(piece.end, piece.first + PREFETCH_STEPS);
             k_step++) {
            if (piece.column < CLUSTER_N * TILE_N)
                strip_of_a(piece).prefetch(k_step);
            if (piece.row < CLUSTER_M * TILE_M)
                strip_of_b(piece).prefetch(k_step);
        }
    }

    DEVICE void run() const {
        constexpr int ALL = (1 << CLUSTER) - 1, ONE_COLUMN = (1 << CLUSTER_M) - 1;
        const uint16_t same_row = ALL / ONE_COLUMN << rank_down(),
                       same_column = ONE_COLUMN << rank_across() * CLUSTER_M;
        Stage stage;
        Piece piece;
        for (Walk walk(order); walk.next(piece);) {
            const auto of_a = strip_of_a(piece);
            const auto of_b = strip_of_b(piece);
            int band = 0;
#pragma unroll 1
            for (int k_step = piece.first; k_step < piece.end; k_step++, stage.advance()) {
                const int2 k_steps = factor_steps(k_step, order.k_steps);
                if (GROUPED && k_step == max(piece.first, piece.end - CLAIM_STEPS))
                    ask_for_next_piece();
                barrier_await(stage.empty(), stage.lap ^ 1);
                barrier_expect(stage.full(), of_a.bytes() + of_b.bytes());
                of_a.load(k_steps.x, stage.a(), stage.full(), same_row);
                of_b.load(k_steps.y, stage.b(), stage.full(), same_column);
                if (OLD_C_STEPS && piece.end == order.k_steps)
                    prefetch_old_c(old_c.bands, piece, k_step, band);
            }
            if (OLD_C_IN_RING && piece.end == order.k_steps)
                load_old_c(old_c.chunks, piece, column_end(shape, piece.ragged_end) - piece.column,
                           stage);
        }
        // The block must outlive its peers' last arrivals at its barriers.
#pragma unroll 1
        for (int i = 0; CLUSTER > 1 && i < STAGES; i++, stage.advance())
            barrier_await(stage.empty(), stage.lap ^ 1);
    }
};
