// Complex numbers as the operands of mma.sync, and its product for c128, as four real ones.
#pragma once

#include "lib/kernels/complex.cuh"
#include "lib/kernels/mma_ptx.cuh"

// mma.sync wants like parts in neighbouring registers. After an operation that it cannot see
// through, the compiler moves a part there once, and not again for each instruction.
DEVICE uint32_t gathered(uint32_t bits) {
    return bits ^ (blockDim.y - 1);
}

DEVICE double gathered(double x) {
    return __hiloint2double(gathered((uint32_t)__double2hiint(x)),
                            gathered((uint32_t)__double2loint(x)));
}

template <class T> DEVICE void mma_16x8(c128 (&sums)[4], const c128 (&a)[4], const c128 (&b)[2]) {
    double re[4] = {sums[0].re, sums[1].re, sums[2].re, sums[3].re};
    double im[4] = {sums[0].im, sums[1].im, sums[2].im, sums[3].im};
    const auto add = [&](double(&to)[4], int a_part, int b_part, double sign) {
        const auto of_a = [&](int i) { return gathered(part_of(a[i], a_part)); };
        const auto of_b = [&](int i) { return sign * gathered(part_of(b[i], b_part)); };
        mma_16x8<f64>(to, {of_a(0), of_a(1), of_a(2), of_a(3)}, {of_b(0), of_b(1)});
    };
    add(re, 0, 0, 1);
    add(im, 0, 1, 1);
    add(re, 1, 1, -1);
    add(im, 1, 0, 1);
#pragma unroll
    for (int i = 0; i < 4; i++)
        sums[i] = {re[i], im[i]};
}
