// f32 as two f16: the high half is the nearest f16, and the low half the nearest to the rest.
#pragma once

#include "lib/kernels/convert.cuh"

// Of two scaled elements, `left` in the lower bits.
DEVICE void cut_in_halves(float left, float right, uint32_t &high, uint32_t &low) {
    high = f32_to_f16x2(left, right);
    low = f32_to_f16x2(left - f16_to_f32(high), right - f16_to_f32(high >> 16));
}
