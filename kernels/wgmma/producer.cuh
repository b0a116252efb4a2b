// The producer: one thread that keeps the ring full by TMA.
#pragma once

#include "kernels/wgmma/order.cuh"
#include "kernels/wgmma/scheme.cuh"

// Calls move(offset in the tile, coordinates) for each box of an operand's tile that falls to this
// block, which is number `part` of the PARTS that share the tile.
template <bool K_MAJOR, int ROWS, int PARTS, class Move>
DEVICE void for_each_box(int item, int row, int block, int part, Move move) {
    if constexpr (K_MAJOR) {
        const int first = part * (ROWS / PARTS);
        move(first * ROW_BYTES, int3{block * BLOCK_K, row + first, item});
    } else {
        const int first = part * (BLOCK_K / PARTS);
#pragma unroll
        for (int slab = 0; slab < CEIL_DIV(ROWS, SLAB_ROWS); slab++)
            move(slab * SLAB_BYTES + first * ROW_BYTES,
                 int3{row + slab * SLAB_ROWS, block * BLOCK_K + first, item});
    }
}

template <class MoveA, class MoveB>
DEVICE void for_each_box(const TileOrder &order, const Piece &piece, int block, MoveA move_a,
                         MoveB move_b) {
    const int2 blocks = factor_blocks(block, order.blocks);
    for_each_box<A_K_MAJOR, TILE_M, CLUSTER_N>(piece.item, piece.row, blocks.x, rank_across(),
                                               move_a);
    for_each_box<B_K_MAJOR, TILE_N, CLUSTER_M>(piece.item, piece.column, blocks.y, rank_down(),
                                               move_b);
}

// Safe while the previous kernel still runs, since all its writes pass through the same cache.
DEVICE void prefetch_first_blocks(const TensorMap &a, const TensorMap &b, const TileOrder &order) {
    Piece piece;
    if (!Walk(order).next(piece))
        return;
    // Of the blocks that share a tile of A or B, one is enough.
    const bool leads_row = piece.column < CLUSTER_N * TILE_N,
               leads_column = piece.row < CLUSTER_M * TILE_M;
    for (int block = piece.first; block < min(piece.end, piece.first + PREFETCH_BLOCKS); block++)
        for_each_box(
            order, piece, block,
            [&](int, int3 at) {
                if (leads_row)
                    tma_prefetch(a, at);
            },
            [&](int, int3 at) {
                if (leads_column)
                    tma_prefetch(b, at);
            });
}

template <int PARTS>
DEVICE void load_box(uint32_t to, const TensorMap &map, int3 at, uint32_t barrier,
                     uint16_t sharers) {
    if constexpr (PARTS > 1)
        tma_multicast(to, map, at, barrier, sharers);
    else
        tma_load(to, map, at, barrier);
}

DEVICE void produce(const TensorMap &a, const TensorMap &b, const TileOrder &order) {
    constexpr int ALL = (1 << CLUSTER) - 1, ONE_COLUMN = (1 << CLUSTER_M) - 1;
    const uint16_t same_row = ALL / ONE_COLUMN << rank_down(),
                   same_column = ONE_COLUMN << rank_across() * CLUSTER_M;
    Stage stage;
    Piece piece;
    for (Walk walk(order); walk.next(piece);)
        for (int block = piece.first; block < piece.end; block++, stage.advance()) {
            barrier_await(stage.empty(), stage.lap ^ 1);
            barrier_expect(stage.full(), STAGE_BYTES);
            for_each_box(
                order, piece, block,
                [&](int offset, int3 at) {
                    load_box<CLUSTER_N>(stage.a() + offset, a, at, stage.full(), same_row);
                },
                [&](int offset, int3 at) {
                    load_box<CLUSTER_M>(stage.b() + offset, b, at, stage.full(), same_column);
                });
        }
    // The block must outlive its peers' last arrivals at its barriers.
    for (int i = 0; CLUSTER > 1 && i < STAGES; i++, stage.advance())
        barrier_await(stage.empty(), stage.lap ^ 1);
}
