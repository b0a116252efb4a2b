// probe: how many operations an SM does in a clock. A block has its SM to itself, and repeats one
// instruction on enough independent sums to hide the instruction's latency.
#pragma once

#include "lib/kernels/common.cuh"
#include "lib/kernels/mma_ptx.cuh"
#include "lib/kernels/probe.h"

constexpr int TURNS = 128, CHAINS = 4;

extern __shared__ __align__(1024) uint8_t scratch[];

// Each of these gives the block's operations. `zero` is hidden from the compiler, and so is whether
// the sums are needed.
template <class T> DEVICE double multiply_adds(int zero) {
    constexpr int SUMS = 8, UNROLLED = 4;
    const T factor = zero + threadIdx.x;
    T sums[SUMS], total = 0;
#pragma unroll
    for (int i = 0; i < SUMS; i++)
        sums[i] = zero + i;
#pragma unroll 4
    for (int turn = 0; turn < TURNS; turn++)
#pragma unroll
        for (int i = 0; i < UNROLLED * SUMS; i++)
            sums[i % SUMS] = sums[i % SUMS] * sums[i % SUMS] + factor;
#pragma unroll
    for (int i = 0; i < SUMS; i++)
        total += sums[i];
    if (zero)
        *(T *)scratch = total;
    return 2.0 * PROBE_THREADS * TURNS * UNROLLED * SUMS;
}

template <class T, class Word = uint32_t> DEVICE double warp_products(int zero) {
    constexpr int DEPTH = MAX(32 / sizeof(T), 8);
    const Word word = zero;
    SumOf<T> sums[CHAINS][4], total = 0;
#pragma unroll
    for (int i = 0; i < 4 * CHAINS; i++)
        sums[i / 4][i % 4] = zero * i;
#pragma unroll 2
    for (int turn = zero; turn < TURNS; turn++)
#pragma unroll
        for (int i = 0; i < CHAINS; i++) {
            // An e4m3 product starts from zero, so equal operands would let one serve for all.
            Word own = word;
            if constexpr (same_type<T, e4m3>)
                own = __float_as_uint(sums[i][0]);
            mma_16x8<T>(sums[i], {word, word, word, word}, {own, word});
        }
#pragma unroll
    for (int i = 0; i < 4 * CHAINS; i++)
        total += sums[i / 4][i % 4];
    if (zero)
        *(SumOf<T> *)scratch = total;
    return 2.0 * 16 * 8 * DEPTH * (PROBE_THREADS / WARP_SIZE) * TURNS * CHAINS;
}

#if __CUDA_ARCH__ == 900
// Hopper's full rate takes wgmma. Its sums stay inside the statement, and B is whatever shared
// memory holds.
// clang-format off
#define EIGHT(X, n) X(n, 0) X(n, 1) X(n, 2) X(n, 3) X(n, 4) X(n, 5) X(n, 6) X(n, 7)
#define EACH_SUM(X) EIGHT(X, a) EIGHT(X, b) EIGHT(X, c) EIGHT(X, d)
#define CLEAR(name, number) "mov.b32 " #name #number ", 0;"
#define WGMMA(form, options)                                                                       \
    "wgmma.mma_async.sync.aligned.m64n64" form " {a0, a1, a2, a3, a4, a5, a6, a7, b0, b1, b2, b3," \
    "b4, b5, b6, b7, c0, c1, c2, c3, c4, c5, c6, c7, d0, d1, d2, d3, d4, d5, d6, d7},"             \
    "{%0, %1, %2, %3}, %4, 1" options ";"
#define WARPGROUP_PRODUCTS(T, form, options)                                                       \
    if constexpr (same_type<Type, T>)                                                              \
        asm volatile("{ .reg .b32 a<8>, b<8>, c<8>, d<8>, turn; .reg .pred more;" EACH_SUM(CLEAR)  \
                     "mov.b32 turn, %5; AGAIN: .pragma \"nounroll\"; wgmma.fence.sync.aligned;"    \
                     WGMMA(form, options) WGMMA(form, options)                                     \
                     WGMMA(form, options) WGMMA(form, options)                                     \
                     "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"           \
                     "add.u32 turn, turn, 1; setp.lt.u32 more, turn, %6; @more bra AGAIN;"         \
                     "setp.ne.u32 more, %5, 0; @more st.shared.b32 [%5], a0; }"                    \
                     :: "r"(a), "r"(a + 1), "r"(a + 2), "r"(a + 3), "l"(descriptor), "r"(zero),    \
                        "n"(TURNS) : "memory")
// clang-format on

template <class Type> DEVICE double tensor_products(int zero) {
    constexpr uint64_t SWIZZLE_128 = 1ULL << 62, EIGHT_LINES = 64ULL << 32;
    const uint64_t descriptor = SWIZZLE_128 | EIGHT_LINES | __cvta_generic_to_shared(scratch) >> 4;
    const uint32_t a = threadIdx.x;
    WARPGROUP_PRODUCTS(tf32, "k8.f32.tf32.tf32", ", 1, 1");
    WARPGROUP_PRODUCTS(f16, "k16.f32.f16.f16", ", 1, 1, 0");
    WARPGROUP_PRODUCTS(i8, "k32.s32.s8.s8", "");
    WARPGROUP_PRODUCTS(e4m3, "k32.f32.e4m3.e4m3", ", 1, 1");
    return 2.0 * 64 * 64 * (32 / sizeof(Type)) * (PROBE_THREADS / 128) * TURNS * 4;
}
#else
template <class Type> DEVICE double tensor_products(int zero) {
    return warp_products<Type>(zero);
}
#endif

DEVICE double work(int unit, int zero) {
    switch (unit) {
    case UNIT_F32:
        return multiply_adds<float>(zero);
    case UNIT_F64:
        return multiply_adds<double>(zero);
    case UNIT_I32:
        return multiply_adds<uint32_t>(zero);
    case UNIT_TENSOR_F16:
        return tensor_products<f16>(zero);
    case UNIT_TENSOR_I8:
        return tensor_products<i8>(zero);
#if __CUDA_ARCH__ >= 800
    case UNIT_TENSOR_F64:
        return warp_products<f64, double>(zero);
    case UNIT_TENSOR_TF32:
        return tensor_products<tf32>(zero);
#endif
#if __CUDA_ARCH__ >= 890
    case UNIT_TENSOR_E4M3:
        return tensor_products<e4m3>(zero);
#endif
    default:
        return 0;
    }
}

extern "C" __global__ void __launch_bounds__(PROBE_THREADS)
    probe(ProbeReadings *readings, int zero) {
    double operations = 0;
    int64_t start = 0;
    // The first time round fills the instruction cache.
#pragma unroll 1
    for (int time = 0; time < 2; time++) {
        start = clock64();
        __syncthreads();
        operations = work(blockIdx.y, zero);
        __syncthreads();
    }
    if (threadIdx.x == 0)
        readings->of[blockIdx.y][blockIdx.x] = operations / (clock64() - start);
}
