// A chunk of C, which is CHUNK_WIDTH bytes of a warp's 16 rows: in registers, in shared memory,
// and on its way from there to rows that are too misaligned for TMA.
#pragma once

#include "lib/kernels/realign.cuh"
#include "lib/kernels/wgmma/tile.cuh"

constexpr int CHUNK_COLUMNS = CHUNK_WIDTH / sizeof(Out);

constexpr int LINE_BYTES = chunk_line_bytes(CHUNK_WIDTH, sizeof(Out), C_TRANSPOSED);

// A lane's sums come in squares of four. Each makes two pairs, of neighbours in C where it has any.
constexpr bool PAIRS_DOWN = C_TRANSPOSED && A_IN_REGISTERS;

static_assert(!C_TRANSPOSED || can_transpose_c(A_IN_REGISTERS, sizeof(Out), READS_C));

DEVICE int sum_of_pair(int pair, int which) {
    return PAIRS_DOWN ? pair / 2 * 4 + pair % 2 + 2 * which : 2 * pair + which;
}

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
    return shared_memory + buffer + row * LINE_BYTES +
           (byte ^ (row % 8 * LINE_BYTES >> 3 & (LINE_BYTES - 16)));
}

// For 16-bit pairs along the tile's rows.
DEVICE void write_matrices(const Chunk &chunk, int buffer) {
    const int lane = lane_index(), half = lane / 8 % 2;
    const auto *pairs = chunk.pairs;
#pragma unroll
    for (int i = 0; i + 3 < Chunk::PAIRS; i += 4) {
        const int column = 4 * i + lane / 16 * 8;
        store_matrices<C_TRANSPOSED>(
            C_TRANSPOSED ? place_in(buffer, column + lane % 8, half * 16)
                         : place_in(buffer, row_in_warp(lane % 8, half), column * 2),
            {pairs[i].at[0], pairs[i + 1].at[0], pairs[i + 2].at[0], pairs[i + 3].at[0]});
    }
}

DEVICE void write_pairs(const Chunk &chunk, int buffer) {
#pragma unroll
    for (int i = 0; i < Chunk::PAIRS; i++) {
        const int row = row_of_sum(sum_of_pair(i, 0)), column = column_of_sum(sum_of_pair(i, 0));
        uint8_t *to = C_TRANSPOSED ? place_in(buffer, column, row * sizeof(Out))
                                   : place_in(buffer, row, column * sizeof(Out));
        if (sizeof(Out) == 1)
            *(uint16_t *)to = chunk.pairs[i].at[0];
        else
            *(Vector<uint32_t, Chunk::PAIR_WORDS> *)to = chunk.pairs[i];
    }
}

DEVICE void write_chunk(const Chunk &chunk, int buffer) {
    if (sizeof(Out) == 2 && !PAIRS_DOWN)
        write_matrices(chunk, buffer);
    else
        write_pairs(chunk, buffer);
}

// Where a chunk goes.
struct Destination {
    uint8_t *corner; // of the warp's part of the tile
    int64_t pitch;
    int rows, row_bytes; // of that part that lie within C
    int first;           // the chunk's first byte in those rows
};

// The cache is slow to take part of a sector. So rows are written in whole sectors, the first of a
// chunk's starting in the chunk before it, and each ragged end of a row in a single instruction.
class SectorStore {
    static constexpr int SECTOR = MIN(32, CHUNK_WIDTH), VECTORS = CHUNK_WIDTH / 16;

    const int buffer, buffer_before;
    const Destination to;

    // `byte` counts from the chunk's start, and may lie just before it.
    template <class T> DEVICE T read(int row, int byte) const {
        return *(const T *)place_in(byte < 0 ? buffer_before : buffer, row,
                                    byte & (CHUNK_WIDTH - sizeof(T)));
    }

    DEVICE int skew(int row) const {
        return ((unsigned)(size_t)to.corner + row * (unsigned)to.pitch) % SECTOR;
    }

    DEVICE void store_sectors() const {
#pragma unroll 2
        for (unsigned slot = lane_index(); slot < WARP_ROWS * VECTORS; slot += WARP_SIZE) {
            const int row = slot / VECTORS, place = slot % VECTORS * 16, byte = place - skew(row);
            uint4 vectors[] = {read<uint4>(row, byte), read<uint4>(row, byte + 16)};
            drop_bytes<4, C_ALIGNMENT>((uint32_t *)vectors, byte & 15);
            const int sector = to.first + byte - place % SECTOR;
            if (row < to.rows && sector >= 0 && sector + SECTOR <= to.row_bytes)
                *(uint4 *)(to.corner + row * to.pitch + (to.first + byte)) = vectors[0];
        }
    }

    // The part-filled sector, if any, that holds byte `end` of each row or would.
    DEVICE void store_ends(int end) const {
        using Unit = Vector<uint32_t, MAX(C_ALIGNMENT / 4, 1)>;
        constexpr int UNITS = SECTOR / C_ALIGNMENT;
#pragma unroll 4
        for (unsigned slot = lane_index(); slot < WARP_ROWS * UNITS; slot += WARP_SIZE) {
            const int row = slot / UNITS, before = (unsigned)(skew(row) + end) % SECTOR;
            const int at = end - before + slot % UNITS * C_ALIGNMENT;
            if (row >= to.rows || !before || (unsigned)at >= (unsigned)to.row_bytes)
                continue;
            uint8_t *target = to.corner + row * to.pitch + at;
            if (C_ALIGNMENT == 1)
                *target = read<uint8_t>(row, at - to.first);
            else if (C_ALIGNMENT == 2)
                *(uint16_t *)target = read<uint16_t>(row, at - to.first);
            else
                *(Unit *)target = read<Unit>(row, at - to.first);
        }
    }

  public:
    DEVICE SectorStore(int buffer, int buffer_before, const Destination &to)
        : buffer(buffer), buffer_before(buffer_before), to(to) {}

    DEVICE void run() const {
        store_sectors();
        if (to.first == 0)
            store_ends(0);
        if (to.first + CHUNK_WIDTH >= to.row_bytes)
            store_ends(to.row_bytes);
    }
};
