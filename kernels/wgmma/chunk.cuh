// A chunk of C, which is CHUNK_WIDTH bytes of a warp's 16 rows: in registers, in shared memory,
// and on its way from there to rows that are too misaligned for TMA.
#pragma once

#include "kernels/realign.cuh"
#include "kernels/wgmma/tile.cuh"

constexpr int CHUNK_COLUMNS = CHUNK_WIDTH / sizeof(Out);

// Pair i of a lane is in row lane / 4 + 8 (i % 2), from column 8 (i / 2) + 2 (lane % 4).
struct Chunk {
    static constexpr int PAIRS = CHUNK_COLUMNS / 4, PAIR_WORDS = sizeof(Out) == 4 ? 2 : 1;
    Vector<uint32_t, PAIR_WORDS> pairs[PAIRS];

    template <class T = Out> DEVICE void set(int pair, SumOf<T> left, SumOf<T> right) {
        const Vector<T, 2> narrowed = {narrow<T>(left), narrow<T>(right)};
        if constexpr (sizeof(T) == 2)
            pairs[pair] = {same_type<T, f16> ? f32_to_f16x2(left, right)
                                             : f32_to_bf16x2(left, right)};
        else if constexpr (sizeof(T) == 1)
            pairs[pair] = {reinterpret_cast<const uint16_t &>(narrowed)};
        else
            memcpy(&pairs[pair], &narrowed, sizeof narrowed);
    }
};

// TMA's swizzle for rows of this width, which also spreads a warp's accesses over the banks.
DEVICE uint8_t *place_in(int buffer, unsigned row, unsigned byte) {
    return shared_memory + buffer + row * CHUNK_WIDTH +
           (byte ^ (row % 8 * CHUNK_WIDTH >> 3 & (CHUNK_WIDTH - 16)));
}

DEVICE void write_chunk(const Chunk &chunk, int buffer) {
#pragma unroll
    for (int i = 0; i < Chunk::PAIRS; i++) {
        uint8_t *to = place_in(buffer, lane_index() / 4 + i % 2 * 8,
                               (i / 2 * 4 + lane_index() % 4) * 2 * sizeof(Out));
        if (sizeof(Out) == 1)
            *(uint16_t *)to = chunk.pairs[i].at[0];
        else
            *(Vector<uint32_t, Chunk::PAIR_WORDS> *)to = chunk.pairs[i];
    }
}

// Where a chunk goes.
struct Destination {
    uint8_t *corner; // of the warp's part of the tile
    int64_t pitch;
    int rows, row_bytes; // of that part that lie within C
    int first;           // the chunk's first byte in those rows
};

// The cache is slow to take part of a sector. So each row is written in whole sectors, up to the
// last that the chunk completes, with what the chunk before it left in its own buffer.
DEVICE void store_by_hand(int buffer, int buffer_before, const Destination &to) {
    constexpr unsigned SECTOR = MIN(32, CHUNK_WIDTH), VECTORS = CHUNK_WIDTH / 16,
                       BODY = WARP_ROWS * VECTORS;
    const bool is_last = to.first + CHUNK_WIDTH >= to.row_bytes;
    const auto vector_at = [&](int row, int byte) {
        return *(const uint4 *)place_in(byte < 0 ? buffer_before : buffer, row,
                                        byte & (CHUNK_WIDTH - 16));
    };
#pragma unroll 1
    for (unsigned slot = lane_index(); slot < BODY + (is_last ? SECTOR : 0); slot += WARP_SIZE) {
        const int row = slot < BODY ? slot / VECTORS : (slot - BODY) / (SECTOR / 16);
        const int vector = slot < BODY ? slot % VECTORS : VECTORS + slot % (SECTOR / 16);
        uint8_t *start = to.corner + row * to.pitch;
        const int byte = 16 * vector - (int)((size_t)start % SECTOR), at = to.first + byte;
        uint4 vectors[] = {vector_at(row, byte), vector_at(row, byte + 16)};
        uint32_t *words = (uint32_t *)vectors;
        drop_bytes<4, C_ALIGNMENT>(words, byte & 15);
        if (row >= to.rows)
            continue;
        if (at >= 0 && at + 16 <= to.row_bytes) {
            *(uint4 *)(start + at) = vectors[0];
            continue;
        }
        constexpr int UNIT = MIN(C_ALIGNMENT, 4);
#pragma unroll
        for (int i = 0; i < 16; i += UNIT) {
            const uint32_t unit = words[i / 4] >> i % 4 * 8;
            if ((unsigned)(at + i) < (unsigned)to.row_bytes)
                *(Vector<uint8_t, UNIT> *)(start + at + i) =
                    reinterpret_cast<const Vector<uint8_t, UNIT> &>(unit);
        }
    }
}
