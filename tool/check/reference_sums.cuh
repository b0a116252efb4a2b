// The ways in which the GPU's reference sums an element. Most GPUs do f64 at 1/32 or 1/64 of f32's
// rate, so only f64's own reference uses it. docs/checking.md bounds the error of the paired sum.
#pragma once

#include "tool/check/reference.h"

// Products of two f32 have a wider range than f32. An element whose magnitude is out of range is
// summed again, with all factors multiplied by a power of two.
enum Range { RANGE_PLAIN, RANGE_TINY, RANGE_HUGE, RANGE_COUNT };

static __device__ float range_factor(Range range) {
    return range == RANGE_TINY ? 0x1p32f : range == RANGE_HUGE ? 0x1p-80f : 1;
}

// No factor becomes infinite or 0, since that could make NaN of a product. One that would overflow
// meets only zeros in a tiny sum, and one that would underflow is nothing to a huge sum.
static __device__ float in_range(float factor, Range range) {
    if (range == RANGE_PLAIN || factor == 0 || !isfinite(factor))
        return factor;
    return copysignf(fminf(fmaxf(fabsf(factor) * range_factor(range), 0x1p-149f), 0x1p127f),
                     factor);
}

// These are functions of their own so that a test can see that their callers have no f64.
static __device__ __noinline__ void add_f32_sums(Sums *to, float sum, float lost, float magnitude,
                                                 Range range) {
    const double factor = range_factor(range), undo = 1 / (factor * factor);
    atomicAdd(&to->sum, with_lost(sum, lost) * undo);
    atomicAdd(&to->magnitude, magnitude * undo);
}

static __device__ __noinline__ void add_wrapped_sum(Sums *to, uint32_t sum) {
    atomicAdd(&to->sum, (double)sum);
}

// For each panel of K, a sum gets measure() for every term, start(), add() for every term, and
// finish().
template <class Number> struct Summation {
    using Factor = Number;
    __device__ void measure(Factor, Factor) {}
    __device__ void start() {}
    __device__ void finish() {}
    __device__ Range range() const {
        return RANGE_PLAIN;
    }
};

struct WrappingSum : Summation<uint32_t> {
    uint32_t sum = 0;
    __device__ void add(uint32_t a, uint32_t b) {
        sum += a * b;
    }
    __device__ void add_to(Sums *total, Range) const {
        add_wrapped_sum(total, sum);
    }
};

struct WholeSum : Summation<float> {
    float sum = 0, magnitude = 0;
    __device__ void add(float a, float b) {
        sum = fmaf(a, b, sum);
        magnitude = fmaf(fabsf(a), fabsf(b), magnitude);
    }
    __device__ void add_to(Sums *total, Range range) const {
        add_f32_sums(total, sum, 0, magnitude, range);
    }
};

// A panel's terms are added to four times their magnitude. That sum changes by so small a part of
// itself that each change is exact, and so one more multiply-add gives what a term lost.
struct PairedSum : Summation<float> {
    float sum = 0, lost = 0, magnitude = 0;
    float panel_magnitude = 0, panel_sum = 0, panel_lost = 0;

    __device__ float offset() const {
        return isfinite(panel_magnitude) ? 4 * panel_magnitude : 0;
    }
    __device__ void measure(float a, float b) {
        panel_magnitude = fmaf(fabsf(a), fabsf(b), panel_magnitude);
    }
    __device__ void start() {
        panel_sum = offset();
        panel_lost = 0;
    }
    __device__ void add(float a, float b) {
        const float next = fmaf(a, b, panel_sum);
        panel_lost += fmaf(a, b, panel_sum - next);
        panel_sum = next;
    }
    __device__ void finish() {
        const float term = panel_sum - offset(), next = sum + term, added = next - sum;
        lost += (sum - (next - added)) + (term - added) + panel_lost;
        sum = next;
        magnitude += panel_magnitude;
        panel_magnitude = 0;
    }
    __device__ Range range() const {
        return magnitude < 0x1p-90f ? RANGE_TINY : magnitude <= 0x1p120f ? RANGE_PLAIN : RANGE_HUGE;
    }
    __device__ void add_to(Sums *total, Range range) const {
        add_f32_sums(total, sum, lost, magnitude, range);
    }
};

struct DoubleWidthSum : Summation<double> {
    double sum = 0, lost = 0, magnitude = 0;
    __device__ void add(double a, double b) {
        add_product_exactly(a, b, &sum, &lost);
        magnitude += fabs(a) * fabs(b);
    }
    __device__ void add_to(Sums *total, Range) const {
        atomicAdd(&total->sum, with_lost(sum, lost));
        atomicAdd(&total->magnitude, magnitude);
    }
};
