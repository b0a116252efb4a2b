// Multiplies a piece of a tile, in the way that its scheme needs.
#pragma once

#include "lib/kernels/wgmma/order.cuh"
#include "lib/kernels/wgmma/promotion.cuh"

// By the narrowest instruction that covers `columns`, of those from LEAST to MOST.
template <int LEAST, int MOST>
DEVICE void multiply_columns(Sums &sums, Consumer &self, int count, int columns) {
    constexpr int MIDDLE = (LEAST + MOST) / 2 / WIDTH_STEP * WIDTH_STEP;
    if constexpr (LEAST < MOST) {
        if (columns <= MIDDLE)
            multiply_columns<LEAST, MIDDLE>(sums, self, count, columns);
        else
            multiply_columns<MIDDLE + WIDTH_STEP, MOST>(sums, self, count, columns);
    } else if constexpr (SLAB_BY_SLAB) {
        multiply_slab_by_slab<MOST>(sums, self, count);
    } else if constexpr (PROMOTION_STEPS) {
        multiply_with_promotion<MOST>(sums, self, count);
    } else {
        multiply_steps<MOST>(sums, self, count, false);
    }
}

// The sums start as zero.
DEVICE void multiply(Sums &sums, Consumer &self, const TileOrder &order, const Piece &piece) {
#if SCHEME == SCHEME_BYTES
    // Horner's rule: each pass shifts what the more significant ones have summed.
#pragma unroll 1
    for (int pass = 0; pass < PLANES; pass++) {
        const int count = min(piece.end, pass_start(pass + 1, order.k_steps)) -
                          max(piece.first, pass_start(pass, order.k_steps));
        for_each_sum(sums, [](Partial &sum, int, int) {
            sum <<= 8;
            pin(sum);
        });
        if (count > 0)
            multiply_steps(sums, self, count, true);
    }
#else
    multiply_columns<WIDTH_VARIES ? WIDTH_STEP : TILE_N, TILE_N>(
        sums, self, piece.end - piece.first,
        WIDTH_VARIES ? piece.ragged_end - piece.column : TILE_N);
#endif
}
