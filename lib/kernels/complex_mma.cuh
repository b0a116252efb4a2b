// mma.sync for c128, as four real products.
#pragma once

#include "lib/kernels/mma_ptx.cuh"

template <class T> DEVICE void mma_16x8(c128 (&sums)[4], const c128 (&a)[4], const c128 (&b)[2]) {
    double re[4] = {sums[0].re, sums[1].re, sums[2].re, sums[3].re};
    double im[4] = {sums[0].im, sums[1].im, sums[2].im, sums[3].im};
    mma_16x8<f64>(re, {a[0].re, a[1].re, a[2].re, a[3].re}, {b[0].re, b[1].re});
    mma_16x8<f64>(im, {a[0].re, a[1].re, a[2].re, a[3].re}, {b[0].im, b[1].im});
    mma_16x8<f64>(re, {a[0].im, a[1].im, a[2].im, a[3].im}, {-b[0].im, -b[1].im});
    mma_16x8<f64>(im, {a[0].im, a[1].im, a[2].im, a[3].im}, {b[0].re, b[1].re});
#pragma unroll
    for (int i = 0; i < 4; i++)
        sums[i] = {re[i], im[i]};
}
