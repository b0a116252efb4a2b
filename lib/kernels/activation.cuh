// The activation functions of an epilogue.
#pragma once

#include "lib/kernels/convert.cuh"

// NaN stays NaN.
template <class Real> DEVICE Real relu(Real x) {
    return x < 0 ? 0 : x;
}

// GELU is x (1 + tanh u) / 2 with u = sqrt(2 / pi) (x + 0.044715 x^3). This is u times `factor`.
template <class Real> DEVICE Real gelu_argument(Real x, double factor) {
    constexpr double ROOT = 0.7978845608028654;
    return x * ((Real)(factor * ROOT) + (Real)(factor * ROOT * 0.044715) * x * x);
}

// As x / (1 + exp(-2 u)), which does not cancel. A result of 16 bits can do with the hardware's
// tanh, whose error is 2^-11.
template <class Result> DEVICE float gelu(float x) {
    if (sizeof(Result) == 2)
        return fmaf(x / 2, approximate_tanh(gelu_argument(x, 1)), x / 2);
    return x *
           approximate_reciprocal(1 + approximate_exp2(gelu_argument(x, -2 * 1.4426950408889634)));
}

// A copy of this for each of a thread's elements would overflow the instruction cache.
template <class Result> __device__ __noinline__ double gelu(double x) {
    return x / (1 + exp(gelu_argument(x, -2)));
}
