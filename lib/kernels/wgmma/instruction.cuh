// The wgmma instruction for FACTOR_TYPE and TILE_N, and the descriptors of its operands.
#pragma once

#include "lib/kernels/wgmma/tile.cuh"

// One instruction, an atom, takes 32 bytes of K from each of 64 rows of A and TILE_N columns of B.
constexpr int ATOM_BYTES = 32, ATOMS = ROW_BYTES / ATOM_BYTES;

// For a tile with the 128-byte swizzle. K-major, it is rows of ROW_BYTES along K. Otherwise it is
// slabs of 64 rows, each a line of 128 bytes for every k.
template <bool K_MAJOR> DEVICE uint64_t describe(uint32_t tile, int atom) {
    constexpr uint64_t SWIZZLE_128 = 1, EIGHT_LINES = 8 * ROW_BYTES;
    constexpr uint64_t FIXED =
        SWIZZLE_128 << 62 | EIGHT_LINES >> 4 << 32 | (K_MAJOR ? 1 : SLAB_BYTES >> 4) << 16;
    constexpr int ATOM_DISTANCE = K_MAJOR ? ATOM_BYTES : SLAB_BYTES / ATOMS;
    return (FIXED | (tile & 0x3FFFF) >> 4) + atom * (ATOM_DISTANCE >> 4);
}

DEVICE void wgmma_begin() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

DEVICE void wgmma_commit() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int PENDING> DEVICE void wgmma_await() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

// The compiler does not know that wgmma's results come late: this keeps their uses after the wait.
DEVICE void pin(float &sum) {
    asm volatile("" : "+f"(sum)::"memory");
}

DEVICE void pin(uint32_t &sum) {
    asm volatile("" : "+r"(sum)::"memory");
}

// Inline PTX must name each register. The first sum is operand 6; these list the others.
// clang-format off
#define MORE_SUMS_16(X) X(7) X(8) X(9) X(10) X(11) X(12) X(13)
#define MORE_SUMS_32(X) MORE_SUMS_16(X) X(14) X(15) X(16) X(17) X(18) X(19) X(20) X(21)
#define MORE_SUMS_48(X) MORE_SUMS_32(X) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29)
#define MORE_SUMS_64(X) MORE_SUMS_48(X) X(30) X(31) X(32) X(33) X(34) X(35) X(36) X(37)
#define MORE_SUMS_80(X) MORE_SUMS_64(X) X(38) X(39) X(40) X(41) X(42) X(43) X(44) X(45)
#define MORE_SUMS_96(X) MORE_SUMS_80(X) X(46) X(47) X(48) X(49) X(50) X(51) X(52) X(53)
#define MORE_SUMS_112(X) MORE_SUMS_96(X) X(54) X(55) X(56) X(57) X(58) X(59) X(60) X(61)
#define MORE_SUMS_128(X) MORE_SUMS_112(X) X(62) X(63) X(64) X(65) X(66) X(67) X(68) X(69)
#define MORE_SUMS_144(X) MORE_SUMS_128(X) X(70) X(71) X(72) X(73) X(74) X(75) X(76) X(77)
#define MORE_SUMS_160(X) MORE_SUMS_144(X) X(78) X(79) X(80) X(81) X(82) X(83) X(84) X(85)
#define MORE_SUMS_176(X) MORE_SUMS_160(X) X(86) X(87) X(88) X(89) X(90) X(91) X(92) X(93)
#define MORE_SUMS_192(X) MORE_SUMS_176(X) X(94) X(95) X(96) X(97) X(98) X(99) X(100) X(101)
#define MORE_SUMS_208(X) MORE_SUMS_192(X) X(102) X(103) X(104) X(105) X(106) X(107) X(108) X(109)
#define MORE_SUMS_224(X) MORE_SUMS_208(X) X(110) X(111) X(112) X(113) X(114) X(115) X(116) X(117)
#define MORE_SUMS_240(X) MORE_SUMS_224(X) X(118) X(119) X(120) X(121) X(122) X(123) X(124) X(125)
#define MORE_SUMS_256(X) MORE_SUMS_240(X) X(126) X(127) X(128) X(129) X(130) X(131) X(132) X(133)
// clang-format on

#define JOINED(a, b) a##b
#define JOIN(a, b) JOINED(a, b)
#define QUOTED(text) #text
#define QUOTE(text) QUOTED(text)
#define SUM_NAME(number) ", %" #number
#define REAL_SUM(number) , "+f"(sums[number - 6])
#define INTEGER_SUM(number) , "+r"(sums[number - 6])

#define WGMMA_FROM(N, a_operand, form, options, SUM)                                               \
    asm volatile("{ .reg .pred adds; .reg .b64 a; setp.ne.b32 adds, %5, 0; mov.b64 a, {%0, %1};"   \
                 "wgmma.mma_async.sync.aligned.m64n" QUOTE(N) form                                 \
                 " {%6" JOIN(MORE_SUMS_, N)(SUM_NAME) "}, " a_operand ", %4, adds" options "; }"   \
                 : "+r"(a.x), "+r"(a.y), "+r"(a.z), "+r"(a.w), "+l"(b),                            \
                   "+r"(adds)SUM(6) JOIN(MORE_SUMS_, N)(SUM))
// An A in registers has no major to name.
#define WGMMA(N, form, scales, a_major, b_major, SUM)                                              \
    do {                                                                                           \
        if constexpr (A_IN_REGISTERS)                                                              \
            WGMMA_FROM(N, "{%0, %1, %2, %3}", form, scales b_major, SUM);                          \
        else                                                                                       \
            WGMMA_FROM(N, "a", form, scales a_major b_major, SUM);                                 \
    } while (0)
#define UNSCALED ", 1, 1"
#define A_MAJOR ", " QUOTE(A_TRANSPOSED)
#if B_TRANSPOSED
#define B_MAJOR ", 0"
#else
#define B_MAJOR ", 1"
#endif

// A lane's part of one atom of A. Unless A_IN_REGISTERS, x and y are a descriptor instead.
using Fragment = uint4;

DEVICE Fragment as_fragment(uint64_t descriptor) {
    return {(uint32_t)descriptor, (uint32_t)(descriptor >> 32)};
}

// How many of the tile's columns an instruction takes.
template <int N> struct Width { static constexpr int COLUMNS = N; };

// wgmma() starts sums = a b, or with `adds` sums += a b.
#define DEFINE_WGMMA(N)                                                                            \
    template <class T, int SUMS>                                                                   \
    DEVICE void wgmma(Width<N>, SumOf<T>(&sums)[SUMS], Fragment a, uint64_t b, int adds) {         \
        if constexpr (same_type<T, f16>)                                                           \
            WGMMA(N, "k16.f32.f16.f16", UNSCALED, A_MAJOR, B_MAJOR, REAL_SUM);                     \
        if constexpr (same_type<T, bf16>)                                                          \
            WGMMA(N, "k16.f32.bf16.bf16", UNSCALED, A_MAJOR, B_MAJOR, REAL_SUM);                   \
        if constexpr (same_type<T, tf32>)                                                          \
            WGMMA(N, "k8.f32.tf32.tf32", UNSCALED, "", "", REAL_SUM);                              \
        if constexpr (same_type<T, e4m3>)                                                          \
            WGMMA(N, "k32.f32.e4m3.e4m3", UNSCALED, "", "", REAL_SUM);                             \
        if constexpr (same_type<T, i8>)                                                            \
            WGMMA(N, "k32.s32.s8.s8", "", "", "", INTEGER_SUM);                                    \
        if constexpr (same_type<T, u8>)                                                            \
            WGMMA(N, "k32.s32.u8.u8", "", "", "", INTEGER_SUM);                                    \
    }

// Only groups need more than one (groups.cuh).
#define WIDTH_VARIES (GROUPED && C_TRANSPOSED)
#if WIDTH_VARIES
// clang-format off
DEFINE_WGMMA(16) DEFINE_WGMMA(32) DEFINE_WGMMA(48) DEFINE_WGMMA(64)
DEFINE_WGMMA(80) DEFINE_WGMMA(96) DEFINE_WGMMA(112) DEFINE_WGMMA(128)
DEFINE_WGMMA(144) DEFINE_WGMMA(160) DEFINE_WGMMA(176) DEFINE_WGMMA(192)
DEFINE_WGMMA(208) DEFINE_WGMMA(224) DEFINE_WGMMA(240) DEFINE_WGMMA(256)
// clang-format on
#else
DEFINE_WGMMA(TILE_N)
#endif
