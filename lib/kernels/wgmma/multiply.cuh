// Multiplies a piece of a tile, in the way that its scheme needs.
#pragma once

#include "lib/kernels/wgmma/order.cuh"
#include "lib/kernels/wgmma/promotion.cuh"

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
    const int count = piece.end - piece.first;
    if (SLAB_BY_SLAB)
        multiply_slab_by_slab(sums, self, count);
    else if (PROMOTION_STEPS)
        multiply_with_promotion(sums, self, count);
    else
        multiply_steps(sums, self, count, false);
#endif
}
