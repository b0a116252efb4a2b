// What each scheme changes in the wgmma kernel: which k-steps meet, which atoms of a k-step are
// multiplied, and what a sum needs before it is stored.
#pragma once

#include "lib/kernels/split/certify.cuh"
#include "lib/kernels/split/moduli.cuh"
#include "lib/kernels/wgmma/instruction.cuh"

#if SCHEME == SCHEME_BYTES
// A row of A holds its byte planes from the lowest up, and one of B from the highest down. Pass p
// meets A's first 4 - p planes with B's last: all the pairs whose weight is 256^(3 - p).
constexpr int PLANES = 4, PLANE_PAIRS = 10;

DEVICE int pass_start(int pass, int k_steps) {
    return pass * (2 * PLANES + 1 - pass) / 2 * (k_steps / PLANE_PAIRS);
}

DEVICE int2 factor_steps(int k_step, int k_steps) {
    const int pass = (k_step >= pass_start(1, k_steps)) + (k_step >= pass_start(2, k_steps)) +
                     (k_step >= pass_start(3, k_steps));
    const int a = k_step - pass_start(pass, k_steps);
    return {a, a + pass * (k_steps / PLANE_PAIRS)};
}
#else
DEVICE int2 factor_steps(int k_step, int) {
    return {k_step, k_step};
}
#endif

#if SCHEME == SCHEME_HALVES
// A k-step is two atoms of high halves and two of low. The small products come first, while the sum
// is small too and truncating it costs nothing.
constexpr int STEP_PRODUCTS = 6;

DEVICE int2 product_atoms(int product) {
    const int atom = product % 2;
    return {atom + (product / 2 == 0 ? 2 : 0), atom + (product / 2 == 1 ? 2 : 0)};
}
#else
constexpr int STEP_PRODUCTS = ATOMS;

DEVICE int2 product_atoms(int product) {
    return {product, product};
}
#endif

// Whether `split` has found that this step is not needed.
DEVICE bool is_skipped(const Guard &guard) {
    return SCHEME == SCHEME_MAGNITUDES
               ? guard.state->skips_bound
               : (SCHEME == SCHEME_HALVES || SCHEME == SCHEME_RESIDUES) && guard.state->falls_back;
}

template <class Sum, int ROWS, class Visit>
DEVICE void for_each_sum(Sum (&sums)[ROWS][SLAB_SUMS], Visit visit) {
#pragma unroll
    for (int slab = 0; slab < ROWS; slab++)
#pragma unroll
        for (int i = 0; i < SLAB_SUMS; i++)
            visit(sums[slab][i], slab, i);
}

// Brings what finish_sums() will read of the scales to the L1 cache.
DEVICE void prefetch_scales(const Guard &guard, int item, int top, int left) {
    const bool of_a = lane_index() == WARP_SIZE - 1;
    const GuardedOperand &operand = of_a ? guard.a : guard.b;
    const int row = of_a ? top : left + min(8 * lane_index(), TILE_N - 1);
    if (SCHEME == SCHEME_HALVES && !THREE_M)
        prefetch_to_l1(scales_of<float>(operand, item) + min(row, operand.rows - 1));
}

// For a warp's sums, whose first is at (top, left). False if it must not store them.
DEVICE bool finish_sums(Sums &sums, const Guard &guard, int item, int top, int left) {
    bool stores = true;
#if SCHEME == SCHEME_HALVES && !THREE_M
    stores = unscale_and_certify<SLAB_SUMS / 2, SLABS * SLAB_SUMS>(
        guard, item, [&](int i) -> float & { return sums[i / SLAB_SUMS][i % SLAB_SUMS]; },
        [&](unsigned i) {
            return Element{top + (int)(i / SLAB_SUMS * SLAB_ROWS) + row_of_sum(i % SLAB_SUMS),
                           left + column_of_sum(i % SLAB_SUMS)};
        });
#pragma unroll
    for (int slab = 0; slab < SLABS; slab++)
        mark_cells<float, WARP_ROWS, TILE_N>(guard, item, top + slab * SLAB_ROWS, left, !stores);
    __syncwarp();
#elif SCHEME == SCHEME_RESIDUES
    const Reducer reducer(item % MODULI);
    for_each_sum(sums, [&](Partial &sum, int, int) { sum = reducer.residue(sum); });
#elif SCHEME == SCHEME_MAGNITUDES
    const uint32_t fraction =
        (255ULL << 32) / (MAGNITUDE_RMS * MAGNITUDE_RMS * (uint64_t)guard.depth);
    for_each_sum(sums, [&](Partial &sum, int, int) { sum = __umulhi(sum, fraction); });
#endif
    return stores;
}
