// What each scheme changes in the wgmma kernel: which k-steps meet, which atoms of a k-step are
// multiplied, and what a sum needs before it is stored.
#pragma once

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

// Both scales are those of the matrix in hand.
DEVICE void finish_sums(Partial (&sums)[SLAB_SUMS], const Shape &shape, const float *of_rows,
                        const float *of_columns, int item, int top, int left) {
#if SCHEME == SCHEME_HALVES
#pragma unroll
    for (int i = 0; i < SLAB_SUMS; i++)
        sums[i] = sums[i] * of_rows[min(top + row_of_sum(i), shape.m - 1)] *
                  of_columns[min(left + column_of_sum(i), shape.n - 1)];
#elif SCHEME == SCHEME_RESIDUES
    const Reducer reducer(item % MODULI);
#pragma unroll
    for (int i = 0; i < SLAB_SUMS; i++)
        sums[i] = reducer.residue(sums[i]);
#endif
}
