// The PTX of tensor-core kernels that do without wgmma: cp.async, ldmatrix and mma.sync. Each
// wrapper works from sm_75 on, but for the types that a GPU's tensor cores lack.
// tests/shim/ has a CPU stand-in for every function here.
#pragma once

#include "lib/kernels/types.cuh"

// Starts a copy of BYTES (4, 8 or 16, and so aligned) into shared memory. Only the first
// `valid_bytes` are kept; the rest become zeros. Unless that is none, all must be readable.
template <int BYTES> DEVICE void copy_async(void *to, const void *from, int valid_bytes = BYTES) {
#if __CUDA_ARCH__ >= 800
    const uint32_t address = __cvta_generic_to_shared(to);
    if constexpr (BYTES == 16)
        asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(address),
                     "l"(from), "r"(valid_bytes)
                     : "memory");
    else
        asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(address),
                     "l"(from), "n"(BYTES), "r"(valid_bytes)
                     : "memory");
#else
    using Words = Vector<uint32_t, BYTES / 4>;
    Words words = valid_bytes > 0 ? *(const Words *)from : Words{};
#pragma unroll
    for (int i = 0; i < BYTES / 4; i++)
        words.at[i] &= __funnelshift_lc(~0U, 0, MAX(8 * (valid_bytes - 4 * i), 0));
    *(Words *)to = words;
#endif
}

// The same for a piece that is there whole or not at all, which takes fewer instructions.
// Fewer than 16 bytes always go through the L1.
template <int BYTES, bool THROUGH_L1 = false>
DEVICE void copy_async_or_zero(void *to, const void *from, bool exists) {
#if __CUDA_ARCH__ >= 800
#define CP_ASYNC(cache)                                                                            \
    asm volatile("{ .reg .pred absent; setp.eq.u32 absent, %3, 0;"                                 \
                 "cp.async." cache ".shared.global.L2::128B [%0], [%1], %2, absent; }" ::"r"(      \
                     (uint32_t)__cvta_generic_to_shared(to)),                                      \
                 "l"(from), "n"(BYTES), "r"((uint32_t)exists)                                      \
                 : "memory")
    if constexpr (BYTES == 16 && !THROUGH_L1)
        CP_ASYNC("cg");
    else
        CP_ASYNC("ca");
#undef CP_ASYNC
#else
    copy_async<BYTES>(to, from, exists ? BYTES : 0);
#endif
}

// Closes a group of this thread's copies.
DEVICE void commit_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits for all but the newest PENDING groups of this thread. Other threads then need a barrier.
template <int PENDING> DEVICE void await_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}

// A store of 1 to 16 bytes to global memory. Given `if`, the compiler branches round each store and
// moves the work for it inside, where none overlaps the next.
template <class T> DEVICE void store_if(bool wanted, T *to, T value) {
    Vector<uint32_t, 4> words = {};
    memcpy(&words, &value, sizeof value);
#define STORE_IF(form)                                                                             \
    asm volatile("{ .reg .pred wanted; setp.ne.u32 wanted, %0, 0; @wanted st.global." form         \
                 "; }" ::"r"((uint32_t)wanted),                                                    \
                 "l"(to), "r"(words.at[0]), "r"(words.at[1]), "r"(words.at[2]), "r"(words.at[3]))
    if constexpr (sizeof value == 1)
        STORE_IF("b8 [%1], %2");
    else if constexpr (sizeof value == 2)
        STORE_IF("b16 [%1], %2");
    else if constexpr (sizeof value == 4)
        STORE_IF("b32 [%1], %2");
    else if constexpr (sizeof value == 8)
        STORE_IF("v2.b32 [%1], {%2, %3}");
    else
        STORE_IF("v4.b32 [%1], {%2, %3, %4, %5}");
#undef STORE_IF
}

// Brings the 128 bytes around an address to the L2 cache. That cache is coherent, so this is right
// even while an earlier kernel is writing there.
DEVICE void prefetch_line(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Counts one of `expected` arrivals. The last sets the counter to 0 again, and sees all that the
// others wrote before they came.
DEVICE bool arrives_last(unsigned *counter, unsigned expected) {
    unsigned before;
    asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(counter), "r"(expected - 1)
                 : "memory");
    return before == expected - 1;
}

// Loads four 8x8 matrices of 16-bit elements. Lane 8i + r gives the address of row r of matrix i,
// 16 bytes of shared memory. With g = lane / 4 and q = lane % 4, words[i] gets elements 2q and
// 2q + 1 of row g of matrix i or, if TRANSPOSED, element g of rows 2q and 2q + 1.
template <bool TRANSPOSED> DEVICE void load_matrices(uint32_t (&words)[4], const void *row) {
    const uint32_t address = __cvta_generic_to_shared(row);
#define LDMATRIX(form)                                                                             \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];"        \
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])                  \
                 : "r"(address)                                                                    \
                 : "memory")
    if constexpr (TRANSPOSED)
        LDMATRIX(".trans");
    else
        LDMATRIX("");
#undef LDMATRIX
}

// An f32's bits, rounded to the nearest tf32. The tensor cores would cut the low bits off.
DEVICE uint32_t round_to_tf32(uint32_t bits) {
#if __CUDA_ARCH__ >= 900
    asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(__uint_as_float(bits)));
#else
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(__uint_as_float(bits)));
#endif
    return bits;
}

#define MMA_16X8(form, kind, d)                                                                    \
    asm volatile("mma.sync.aligned." form " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "        \
                 "{%0, %1, %2, %3};"                                                               \
                 : kind(d[0]), kind(d[1]), kind(d[2]), kind(d[3])                                  \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

// Turing's integer instruction does a quarter of that.
#define MMA_8X8(types)                                                                             \
    _Pragma("unroll") for (int i = 0; i < 4; i++) asm(                                             \
        "mma.sync.aligned.m8n8k16.row.col.s32." types ".s32 {%0, %1}, {%2}, {%3}, {%0, %1};" :     \
        "+r"(sums[i % 2 * 2]), "+r"(sums[i % 2 * 2 + 1]) : "r"(a[i]), "r"(b[i / 2]))

// A warp adds the product of a 16-row A and an 8-column B, over 32 bytes of K, to `sums`. T is f16,
// bf16, tf32, e4m3, i8 or u8. With g = lane / 4 and q = lane % 4:
//
//   a[i]     row g + 8 (i % 2), the four bytes of K from 4q + 16 (i / 2)
//   b[i]     column g, the four bytes of K from 4q + 16i
//   sums[i]  row g + 8 (i / 2), column 2q + i % 2
template <class T>
DEVICE void mma_16x8(SumOf<T> (&sums)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 800
    if constexpr (same_type<T, f16>)
        MMA_16X8("m16n8k16.row.col.f32.f16.f16.f32", "+f", sums);
    if constexpr (same_type<T, bf16>)
        MMA_16X8("m16n8k16.row.col.f32.bf16.bf16.f32", "+f", sums);
    if constexpr (same_type<T, tf32>)
        MMA_16X8("m16n8k8.row.col.f32.tf32.tf32.f32", "+f", sums);
    if constexpr (same_type<T, i8>)
        MMA_16X8("m16n8k32.row.col.s32.s8.s8.s32", "+r", sums);
    if constexpr (same_type<T, u8>)
        MMA_16X8("m16n8k32.row.col.s32.u8.u8.s32", "+r", sums);
#else
    static_assert(!same_type<T, bf16> && !same_type<T, tf32>, "Turing lacks bf16 and tf32");
    if constexpr (same_type<T, f16>)
#pragma unroll
        for (int i = 0; i < 2; i++)
            asm volatile(
                "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, "
                "{%6}, {%0, %1, %2, %3};"
                : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                : "r"(a[2 * i]), "r"(a[2 * i + 1]), "r"(b[i]));
    if constexpr (same_type<T, i8>)
        MMA_8X8("s8.s8");
    if constexpr (same_type<T, u8>)
        MMA_8X8("u8.u8");
#endif
    if constexpr (same_type<T, e4m3>) {
#if (__CUDA_ARCH__ == 890 || __CUDA_ARCH__ >= 1200) && CUDA_RELEASE >= 1204
        // The e4m3 unit keeps too few bits for a long sum, so that is left to ordinary adds.
        float product[4] = {};
        MMA_16X8("m16n8k32.row.col.f32.e4m3.e4m3.f32", "+f", product);
#pragma unroll
        for (int i = 0; i < 4; i++)
            sums[i] += product[i];
#else
        // Elsewhere mma.sync has no e4m3 unit. The order of k is free, so long as A and B agree.
#pragma unroll
        for (int i = 0; i < 2; i++)
            mma_16x8<f16>(sums,
                          {e4m3x2_to_f16x2(a[2 * i]), e4m3x2_to_f16x2(a[2 * i + 1]),
                           e4m3x2_to_f16x2(a[2 * i] >> 16), e4m3x2_to_f16x2(a[2 * i + 1] >> 16)},
                          {e4m3x2_to_f16x2(b[i]), e4m3x2_to_f16x2(b[i] >> 16)});
#endif
    }
}

#undef MMA_16X8
#undef MMA_8X8

// The same for f64 from sm_80, over 8 of K: a[i] is row g + 8 (i % 2) at k = q + 4 (i / 2), and
// b[i] is column g at k = q + 4i.
template <class T>
DEVICE void mma_16x8(double (&sums)[4], const double (&a)[4], const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
#pragma unroll
    for (int i = 0; i < 4; i++)
        asm volatile(
            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(sums[i % 2 * 2]), "+d"(sums[i % 2 * 2 + 1])
            : "d"(a[i]), "d"(b[i / 2]));
#endif
}
