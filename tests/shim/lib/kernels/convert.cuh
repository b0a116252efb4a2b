// lib/kernels/convert.cuh, from the checker's arithmetic.
#pragma once

#define DEVICE inline

DEVICE uint16_t f32_to_16_bits(host::Type type, float value) {
    uint16_t bits;
    element_store(type_info(type)->format, &bits, 0, value);
    return bits;
}

DEVICE float f16_to_f32(uint16_t bits) {
    return narrow_float_decode(type_info(host::TYPE_F16)->format, bits);
}

DEVICE uint16_t f32_to_f16(float value) {
    return f32_to_16_bits(host::TYPE_F16, value);
}

DEVICE uint16_t f32_to_bf16(float value) {
    return f32_to_16_bits(host::TYPE_BF16, value);
}

DEVICE uint32_t f32_to_f16x2(float low, float high) {
    return f32_to_f16(low) | (uint32_t)f32_to_f16(high) << 16;
}

DEVICE uint32_t f32_to_bf16x2(float low, float high) {
    return f32_to_bf16(low) | (uint32_t)f32_to_bf16(high) << 16;
}

DEVICE uint32_t e4m3x2_to_f16x2(uint16_t pair) {
    const host::Format e4m3 = type_info(host::TYPE_E4M3)->format;
    return f32_to_f16x2(narrow_float_decode(e4m3, pair & 255),
                        narrow_float_decode(e4m3, pair >> 8));
}

DEVICE float approximate_tanh(float x) {
    return tanhf(x);
}

DEVICE float approximate_exp2(float x) {
    return exp2f(x);
}

DEVICE float approximate_reciprocal(float x) {
    return 1 / x;
}
