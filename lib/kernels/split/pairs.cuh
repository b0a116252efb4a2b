// `split` makes c64 as an f32 product with twice the N and K, in which neighbouring sums are the
// real and imaginary part of one element of C.
//
//   COMPLEX  1 in each step of `split` that emulates a complex product
//   THREE_M  1 if c64 is made from three real products instead, whose plain sums go to the
//   workspace
#pragma once

#include "lib/kernels/common.cuh"
#include "lib/kernels/complex.cuh"

#ifndef COMPLEX
#define COMPLEX 0
#endif
#ifndef THREE_M
#define THREE_M 0
#endif

constexpr int NUMBER_PARTS = COMPLEX ? 2 : 1;
constexpr bool SUMS_ARE_PAIRS = COMPLEX && !THREE_M && same_type<Out, f32>;

// alpha sum + beta old, for N / 2 such elements. It does nothing unless the sums are pairs.
template <class T, int N>
DEVICE Vector<Out, N> pair_results(const Shape &shape, Vector<T, N> sums, Vector<Out, N> old) {
    if constexpr (SUMS_ARE_PAIRS && same_type<T, f32>)
#pragma unroll
        for (int i = 0; i < N; i += 2) {
            c64 result =
                times_scalar(c64{sums.at[i], sums.at[i + 1]}, shape.alpha, shape.alpha_imag);
            if (READS_C)
                result += times_scalar(c64{old.at[i], old.at[i + 1]}, shape.beta, shape.beta_imag);
            old.at[i] = result.re, old.at[i + 1] = result.im;
        }
    return old;
}
