// The bias for a warp's part of a tile. It is loaded while the tile is multiplied, so it must take
// few registers: each lane keeps a few pairs of columns, and passes them round by shuffles.
#pragma once

#include "lib/kernels/wgmma/tile.cuh"

class TileBias {
    // Where C is stored transposed, the bias runs down the tile, and a lane keeps its own rows'.
    static constexpr int PAIRS = C_TRANSPOSED ? SLABS : CEIL_DIV(TILE_N / 2, WARP_SIZE);
    static constexpr int WORDS = CEIL_DIV(2 * sizeof(Out), 4);
    union Pair {
        Vector<Out, 2> elements;
        uint32_t words[WORDS];
    } pairs[PAIRS] = {};

  public:
    DEVICE void load(const Shape &shape, int top, int left) {
#pragma unroll
        for (int i = 0; HAS_BIAS && i < 2 * PAIRS; i++)
            pairs[i / 2].elements.at[i % 2] = bias_of(
                shape,
                C_TRANSPOSED
                    ? min(top + i / 2 * SLAB_ROWS + row_of_sum(i % 2 * 2), shape.m - 1)
                    : min(left + 2 * (i / 2 * WARP_SIZE + lane_index()) + i % 2, shape.n - 1));
    }

    // For a square of a lane's sums in a slab. The whole warp must ask together.
    DEVICE Vector<Out, 4> of_square(int slab, int square) const {
        Pair pair = pairs[C_TRANSPOSED ? slab : 4 * square / WARP_SIZE];
#pragma unroll
        for (int i = 0; HAS_BIAS && !C_TRANSPOSED && i < WORDS; i++)
            pair.words[i] =
                __shfl_sync(FULL_WARP, pair.words[i], 4 * square % WARP_SIZE + lane_index() % 4);
        const Out first = pair.elements.at[0], second = pair.elements.at[1];
        return {first, C_TRANSPOSED ? first : second, C_TRANSPOSED ? second : first, second};
    }
};
