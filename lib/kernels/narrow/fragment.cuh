// Reads mma.sync's operands from a window of any layout and alignment.
#pragma once

#include "lib/kernels/narrow/operand.cuh"

// What one register of an operand holds: neighbours along K.
using Word = Either<(sizeof(In) >= 8), In, uint32_t>::Type;
constexpr int PER_WORD = sizeof(Word) / sizeof(In), BITS = 8 * sizeof(In);
constexpr int FRAGMENT_K = 8 * PER_WORD; // what one mma.sync takes

// One warp's PART rows of A or columns of B, of which WAYS warps make a tile, as fragments of 16.
template <class Side, int PART, int WAYS> struct Fragments {
    static constexpr int LAST_PART = (WAYS - 1) * PART;
    static constexpr int ALIGN = Side::layout().align;
    static constexpr bool INTERLEAVED = sides_interleave(Side::layout(), Side::K_MAJOR, PART);
    static constexpr bool BY_MATRICES = reads_matrices(Side::layout(), Side::K_MAJOR, PART);

    // Fragment i is two halves of eight sides.
    static DEVICE int side(int way, int i, int half, int eighth) {
        return way * PART + (INTERLEAVED ? 2 : 1) * eighth +
               (16 * i + (INTERLEAVED ? 1 : 8) * half);
    }

    // This lane's word of the eight sides from `fixed`, and the four words of K from `k`.
    template <bool RAGGED, class Word>
    static DEVICE Word word(const Side &from, int way, int fixed, int k, int depth) {
        const int lane = threadIdx.x % WARP_SIZE, own_k = lane % 4 * PER_WORD;
        constexpr int LAST_SIDE = LAST_PART + (INTERLEAVED ? 14 : 7);
        const int own_side = side(way, 0, 0, lane / 4), left = depth - k - own_k;
        const KeptPlace place = from.template place<LAST_SIDE>(own_side, own_k, fixed, k);
        if (RAGGED && left <= 0)
            return {};
        if constexpr (PER_WORD == 1) {
            // Halves are conjugated as they are multiplied, since a word may hold two numbers.
            return conjugate_if<(Side::CONJUGATED && !HALVES)>(
                *(const Word *)place.in(from.buffer));
        } else if constexpr (Side::K_MAJOR) {
            // Neither eight lines nor a word of K change where in a word an element lies.
            const int lead_bytes = ALIGN < PER_WORD ? place.own & 3 : 0;
            const uint32_t *words =
                (const uint32_t *)KeptPlace{place.own - lead_bytes, place.fixed}.in(from.buffer);
            uint32_t bits = words[0];
            if (ALIGN < PER_WORD)
                bits = __funnelshift_r(bits, words[1], 8 * lead_bytes);
            return RAGGED && left < PER_WORD ? bits & ((1U << DEPTH % PER_WORD * BITS) - 1) : bits;
        } else {
            using Bits = typename Either<sizeof(In) == 2, uint16_t, uint8_t>::Type;
            uint32_t bits = 0;
#pragma unroll
            for (int e = 0; e < PER_WORD; e++)
                if (!RAGGED || e < left)
                    bits += (uint32_t)*from.template place<LAST_SIDE>(own_side, own_k, fixed, k + e)
                                .in((const Bits *)from.buffer)
                            << e * BITS;
            return bits;
        }
    }

    static DEVICE void read_matrices(uint32_t (&words)[4], const Side &from, int way, int fixed,
                                     int k) {
        const int lane = threadIdx.x % WARP_SIZE, half = lane / 8 % 2, row = lane % 8;
        const int first = way * PART, own_k = lane / 16 * FRAGMENT_K / 2;
        KeptPlace place = from.template place<LAST_PART + 15>(first + lane % 16, own_k, fixed, k);
        if (INTERLEAVED)
            place = from.template place<LAST_PART, 16>(
                first, own_k + row / 2 * 4 + half * 2 + row % 2, fixed, k);
        else if (!Side::K_MAJOR)
            place = from.template place<LAST_PART + 8, 8>(first + 8 * half, own_k + row, fixed, k);
        load_matrices<!Side::K_MAJOR>(words, place.in(from.buffer));
        if (INTERLEAVED)
#pragma unroll
            for (int j = 0; j < 4; j += 2) {
                const uint32_t even = __byte_perm(words[j], words[j + 1], 0x6420);
                words[j + 1] = __byte_perm(words[j], words[j + 1], 0x7531);
                words[j] = even;
            }
    }

    // Fragment i, in the order in which mma_16x8() takes A.
    template <bool RAGGED, class Word>
    static DEVICE void read(Word (&words)[4], const Side &from, int way, int i, int k, int depth) {
        if constexpr (BY_MATRICES && !RAGGED) {
            read_matrices(words, from, way, 16 * i, k);
        } else {
#pragma unroll
            for (int j = 0; j < 4; j++)
                words[j] = word<RAGGED, Word>(from, way, side(0, i, j % 2, 0),
                                              k + j / 2 * FRAGMENT_K / 2, depth);
        }
        if constexpr (same_type<In, tf32>) {
#pragma unroll
            for (int j = 0; j < 4; j++)
                words[j] = round_to_tf32(words[j]);
        }
    }
};
