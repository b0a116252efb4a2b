// Conversions between f32 and the narrow floating-point types, as bit patterns, and the
// hardware's approximate functions.
#pragma once

#include "lib/base/portable.h"

#define DEVICE __device__ __forceinline__
#define CUDA_RELEASE (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__)

DEVICE float f16_to_f32(uint16_t bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

DEVICE uint16_t f32_to_f16(float value) {
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

DEVICE uint16_t f32_to_bf16(float value) {
#if __CUDA_ARCH__ >= 800
    uint16_t bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#else
    const uint32_t bits = __float_as_uint(value);
    return value != value ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
#endif
}

// Two at once, `low` in the low half.
DEVICE uint32_t f32_to_f16x2(float low, float high) {
#if __CUDA_ARCH__ >= 800
    uint32_t bits;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
#else
    return f32_to_f16(low) | (uint32_t)f32_to_f16(high) << 16;
#endif
}

DEVICE uint32_t f32_to_bf16x2(float low, float high) {
#if __CUDA_ARCH__ >= 800
    uint32_t bits;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
#else
    return f32_to_bf16(low) | (uint32_t)f32_to_bf16(high) << 16;
#endif
}

// Two e4m3 bytes as two f16, which is exact.
DEVICE uint32_t e4m3x2_to_f16x2(uint16_t pair) {
    uint32_t bits;
#if __CUDA_ARCH__ >= 900 || (__CUDA_ARCH__ == 890 && CUDA_RELEASE >= 1201)
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(bits) : "h"(pair));
#else
    // Moved into an f16's fields, a value is 256 times too small; only NaN needs more care.
    const uint32_t spread = __byte_perm(pair, 0, 0x4140), sizes = spread & 0x007F007F;
    const uint32_t nans = ((sizes + 0x00010001) & 0x00800080) << 7;
    const uint32_t small = (spread & 0x00800080) << 8 | sizes << 7 | nans;
    asm("mul.rn.f16x2 %0, %1, %2;" : "=r"(bits) : "r"(small), "r"(0x5C005C00));
#endif
    return bits;
}

#define APPROXIMATE(name, instruction)                                                             \
    DEVICE float approximate_##name(float x) {                                                     \
        asm(instruction ".f32 %0, %0;" : "+f"(x));                                                 \
        return x;                                                                                  \
    }
APPROXIMATE(tanh, "tanh.approx")
APPROXIMATE(exp2, "ex2.approx.ftz")
APPROXIMATE(reciprocal, "rcp.approx.ftz")
#undef APPROXIMATE
