// Stands in for the wgmma kernel in the products that `split` sends to planes of its workspace, so
// that the steps before and after them can run. A tensor map holds just the address of its tensor.
#pragma once

#include "lib/kernels/scheme.h"
#include "lib/kernels/split/moduli.cuh"
#include "lib/kernels/wgmma/parameters.h"

static_assert(SCHEME == SCHEME_RESIDUES || SCHEME == SCHEME_MAGNITUDES || THREE_M);

using Factor = FACTOR_TYPE;

inline Out element_of(const Factor *a, const Factor *b, int depth, int item, const Guard &guard) {
    Sum sum = 0;
    for (int k = 0; k < depth; k++) {
        sum += widen(a[k]) * widen(b[k]);
        if (THREE_M) // the other half of the same element
            sum += widen(a[k]) * widen(b[k ^ 32]);
    }
#if THREE_M
    return sum;
#elif SCHEME == SCHEME_RESIDUES
    return Reducer(item % MODULI).residue(sum);
#else
    return 255LL * sum / (MAGNITUDE_RMS * MAGNITUDE_RMS * guard.depth);
#endif
}

extern "C" __global__ void wgmma_gemm(const WgmmaParameters all) {
    const Shape &shape = all.shape;
    const GuardState &state = *all.guard.state;
    if (blockIdx.x || threadIdx.x ||
        (SCHEME == SCHEME_MAGNITUDES ? state.skips_bound : state.falls_back))
        return;
    const Factor *a = bits_as<const Factor *>(all.a.whole),
                 *b = bits_as<const Factor *>(all.b.whole);
    for (int item = 0; item < shape.batch; item++)
        for (int row = 0; row < shape.m; row++)
            for (int column = 0; column < shape.n; column++)
                all.c[index_of(shape.c, item, row, column)] =
                    element_of(a + index_of(shape.a, item, row, 0),
                               b + index_of(shape.b, item, column, 0), shape.a.ld, item, all.guard);
}
