// lib/kernels/mma_ptx.cuh, which says what each function does, as exchanges among a warp's
// coroutines.
#pragma once

#include "lib/kernels/types.cuh"

template <int BYTES> DEVICE void copy_async(void *to, const void *from, int valid_bytes = BYTES) {
    host::shim_copy_async(to, from, BYTES, valid_bytes);
}

template <int BYTES, bool THROUGH_L1 = false>
DEVICE void copy_async_or_zero(void *to, const void *from, bool exists) {
    host::shim_copy_async(to, from, BYTES, exists ? BYTES : 0);
}

DEVICE void commit_copies() {
    host::shim_commit_copies();
}

template <int PENDING> DEVICE void await_copies() {
    host::shim_await_copies(PENDING);
}

template <class T> DEVICE void store_if(bool wanted, T *to, T value) {
    if (wanted)
        *to = value;
}

DEVICE void prefetch_line(const void *address) {
    (void)*(const volatile char *)address; // for the sanitizer to see
}

DEVICE bool arrives_last(unsigned *counter, unsigned expected) {
    *counter = (*counter + 1) % expected;
    return *counter == 0;
}

template <bool TRANSPOSED> DEVICE void load_matrices(uint32_t (&words)[4], const void *row) {
    const auto mine = *(const Vector<uint16_t, 8> *)row;
    const host::Offer *rows = host::shim_warp_exchange(&mine, sizeof mine);
    const int g = host::shim_lane() / 4, q = host::shim_lane() % 4;
    for (int i = 0; i < 4; i++) {
        const auto element = [&](int index) -> uint32_t {
            return (
                (const uint16_t *)&rows[8 * i + (TRANSPOSED ? index : g)])[TRANSPOSED ? g : index];
        };
        words[i] = element(2 * q) | element(2 * q + 1) << 16;
    }
}

DEVICE uint32_t round_to_tf32(uint32_t bits) {
    return (bits + 0xFFF + (bits >> 13 & 1)) & ~0x1FFFU;
}

template <class T, class Word>
DEVICE void mma_16x8_of(SumOf<T> (&sums)[4], const Word (&a)[4], const Word (&b)[2]) {
    constexpr int PER_WORD = sizeof(Word) / sizeof(T);
    struct Operands {
        SumOf<T> a[4 * PER_WORD], b[2 * PER_WORD];
    } mine;
    for (int i = 0; i < 4 * PER_WORD; i++)
        mine.a[i] = widen(((const T *)a)[i]);
    for (int i = 0; i < 2 * PER_WORD; i++)
        mine.b[i] = widen(((const T *)b)[i]);
    const host::Offer *lanes = host::shim_warp_exchange(&mine, sizeof mine);
    const int g = host::shim_lane() / 4, q = host::shim_lane() % 4;
    for (int i = 0; i < 4; i++)
        for (int quarter = 0; quarter < 4; quarter++) {
            const Operands &row = *(const Operands *)&lanes[4 * g + quarter];
            const Operands &column = *(const Operands *)&lanes[4 * (2 * q + i % 2) + quarter];
            for (int half = 0; half < 2; half++)
                for (int k = 0; k < PER_WORD; k++)
                    sums[i] +=
                        row.a[(2 * half + i / 2) * PER_WORD + k] * column.b[half * PER_WORD + k];
        }
}

template <class T>
DEVICE void mma_16x8(SumOf<T> (&sums)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
    mma_16x8_of<T>(sums, a, b);
}

template <class T>
DEVICE void mma_16x8(double (&sums)[4], const double (&a)[4], const double (&b)[2]) {
    mma_16x8_of<T>(sums, a, b);
}
