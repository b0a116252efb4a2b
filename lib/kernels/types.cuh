// The element types as kernels see them. Their names match the command line's.
#pragma once

#include "lib/kernels/convert.cuh"
#include "lib/kernels/shape.h"

using f64 = double;
using f32 = float;
using i32 = int32_t;
using i8 = int8_t;
using u8 = uint8_t;
struct tf32 {
    float value;
};
struct f16 {
    uint16_t bits;
};
struct bf16 {
    uint16_t bits;
};
struct e4m3 {
    uint8_t bits;
};
struct fold8 {
    uint8_t bits;
};

template <class Real> struct alignas(2 * sizeof(Real)) Complex { Real re, im; };
using c64 = Complex<float>;
using c128 = Complex<double>;

template <class Real> DEVICE Complex<Real> operator+(Complex<Real> x, Complex<Real> y) {
    return {x.re + y.re, x.im + y.im};
}
template <class Real> DEVICE void operator+=(Complex<Real> &x, Complex<Real> y) {
    x = x + y;
}

template <class T> DEVICE void add_product(T &sum, T x, T y) {
    sum += x * y;
}
template <class Real>
DEVICE void add_product(Complex<Real> &sum, Complex<Real> x, Complex<Real> y) {
    sum = {sum.re + x.re * y.re - x.im * y.im, sum.im + x.re * y.im + x.im * y.re};
}

template <class T> constexpr bool is_complex = false;
template <class Real> constexpr bool is_complex<Complex<Real>> = true;

template <bool CONJUGATED, class T> DEVICE T conjugate_if(T x) {
    if constexpr (CONJUGATED)
        x.im = -x.im;
    return x;
}

template <class A, class B> constexpr bool same_type = false;
template <class A> constexpr bool same_type<A, A> = true;

// widen() gives an element in the type that its sums are kept in. Integer sums are unsigned,
// because they wrap.
DEVICE double widen(f64 x) {
    return x;
}
DEVICE float widen(f32 x) {
    return x;
}
DEVICE float widen(tf32 x) {
    return x.value;
}
DEVICE float widen(f16 x) {
    return f16_to_f32(x.bits);
}
DEVICE float widen(bf16 x) {
    return __uint_as_float((uint32_t)x.bits << 16);
}
DEVICE float widen(e4m3 x) {
    return f16_to_f32((uint16_t)e4m3x2_to_f16x2(x.bits));
}
DEVICE uint32_t widen(i32 x) {
    return x;
}
DEVICE uint32_t widen(i8 x) {
    return x;
}
DEVICE uint32_t widen(u8 x) {
    return x;
}
DEVICE uint32_t widen(fold8 x) {
    return x.bits;
}
template <class Real> DEVICE Complex<Real> widen(Complex<Real> x) {
    return x;
}

template <class T> using SumOf = decltype(widen(T()));

template <class T> DEVICE T narrow(SumOf<T> sum) {
    if constexpr (same_type<T, f16>)
        return {f32_to_f16(sum)};
    else if constexpr (same_type<T, bf16>)
        return {f32_to_bf16(sum)};
    else if constexpr (same_type<T, fold8>)
        return {(uint8_t)(sum + (sum >> 8))};
    else if constexpr (same_type<T, tf32>)
        return {sum};
    else
        return (T)sum;
}

template <class Sum> DEVICE Sum scalar_as(Scalar scalar) {
    if constexpr (same_type<Sum, double>)
        return scalar.as_f64;
    else if constexpr (same_type<Sum, float>)
        return scalar.as_f32;
    else
        return scalar.as_u32;
}

// A real factor leaves each part to itself, so an infinite one does not spoil the other.
template <class T> DEVICE T times_scalar(T x, Scalar real, Scalar imag) {
    if constexpr (is_complex<T>) {
        const T factor = {scalar_as<decltype(x.re)>(real), scalar_as<decltype(x.re)>(imag)};
        T product = {factor.re * x.re, factor.re * x.im};
        if (factor.im != 0)
            product += T{-factor.im * x.im, factor.im * x.re};
        return product;
    } else {
        return scalar_as<T>(real) * x;
    }
}

// N elements that move as one load or store of up to 16 bytes.
template <class T, int N> struct alignas(MIN(sizeof(T) * N, 16)) Vector { T at[N]; };
