// Arithmetic that is written once for real and complex numbers.
#pragma once

#include "lib/kernels/types.cuh"

template <class T> DEVICE T real_part(T x) {
    return x;
}
template <class Real> DEVICE Real real_part(Complex<Real> x) {
    return x.re;
}

template <class T> using PartOf = decltype(real_part(T()));

// Part 0 is the real one.
template <class T> DEVICE PartOf<T> part_of(T x, int part) {
    if constexpr (is_complex<T>)
        return part ? x.im : x.re;
    else
        return x;
}

// A real type drops the imaginary part.
template <class T> DEVICE T number_from(PartOf<T> re, PartOf<T> im) {
    if constexpr (is_complex<T>)
        return {re, im};
    else
        return re;
}

// What the allowance counts as a number's size.
template <class T> DEVICE PartOf<T> magnitude_of(T x) {
    if constexpr (is_complex<T>)
        return magnitude_of(x.re) + magnitude_of(x.im);
    else if constexpr (same_type<T, float>)
        return fabsf(x);
    else
        return fabs(x);
}

template <class Real> DEVICE void operator*=(Complex<Real> &x, Real factor) {
    x = {x.re * factor, x.im * factor};
}
