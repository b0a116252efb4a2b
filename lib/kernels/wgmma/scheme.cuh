// What each scheme changes in the wgmma kernel: which blocks meet, which steps of a block are
// multiplied, and what a sum needs before it is stored.
#pragma once

#include "lib/kernels/split/moduli.cuh"
#include "lib/kernels/wgmma/instruction.cuh"

#if SCHEME == SCHEME_BYTES
// A row of A holds its byte planes from the lowest up, and one of B from the highest down. Pass p
// meets A's first 4 - p planes with B's last: all the pairs whose weight is 256^(3 - p).
constexpr int PLANES = 4, PLANE_PAIRS = 10;

DEVICE int pass_start(int pass, int blocks) {
    return pass * (2 * PLANES + 1 - pass) / 2 * (blocks / PLANE_PAIRS);
}

DEVICE int2 factor_blocks(int block, int blocks) {
    const int pass = (block >= pass_start(1, blocks)) + (block >= pass_start(2, blocks)) +
                     (block >= pass_start(3, blocks));
    const int a = block - pass_start(pass, blocks);
    return {a, a + pass * (blocks / PLANE_PAIRS)};
}
#else
DEVICE int2 factor_blocks(int block, int) {
    return {block, block};
}
#endif

#if SCHEME == SCHEME_HALVES
// A block is two steps of high halves and two of low. The small products come first, while the sum
// is small too and truncating it costs nothing.
constexpr int BLOCK_PRODUCTS = 6;

DEVICE int2 product_steps(int product) {
    const int step = product % 2;
    return {step + (product / 2 == 0 ? 2 : 0), step + (product / 2 == 1 ? 2 : 0)};
}
#else
constexpr int BLOCK_PRODUCTS = STEPS;

DEVICE int2 product_steps(int product) {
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
