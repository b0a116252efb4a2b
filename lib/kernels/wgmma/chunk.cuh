// A chunk of C, which is CHUNK_WIDTH bytes of a warp's 16 rows: in registers, in shared memory,
// and on its way from there to rows that are too misaligned for TMA.
#pragma once

#include "lib/kernels/mma_ptx.cuh"
#include "lib/kernels/realign.cuh"
#include "lib/kernels/wgmma/tile.cuh"

constexpr int CHUNK_COLUMNS = CHUNK_WIDTH / sizeof(Out), SLAB_CHUNKS = TILE_N / CHUNK_COLUMNS;

constexpr int LINE_BYTES = chunk_line_bytes(CHUNK_WIDTH, sizeof(Out), C_TRANSPOSED);

// A lane's sums come in squares of four. Each makes two pairs, of neighbours in C where it has any.
constexpr bool PAIRS_DOWN = C_TRANSPOSED && A_IN_REGISTERS;

static_assert(!C_TRANSPOSED || can_transpose_c(A_IN_REGISTERS, sizeof(Out), GROUPED));

// TMA's coordinates for an element of the product.
DEVICE int3 place_in_c(int item, int row, int column) {
    return C_TRANSPOSED ? int3{row, column, item} : int3{column, row, item};
}

DEVICE int sum_of_pair(int pair, int which) {
    return PAIRS_DOWN ? pair / 2 * 4 + pair % 2 + 2 * which : 2 * pair + which;
}

struct Chunk {
    static constexpr int PAIRS = CHUNK_COLUMNS / 4;
    using Pair = Vector<uint32_t, sizeof(Out) == 4 ? 2 : 1>;
    Pair pairs[PAIRS];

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

    DEVICE Vector<Out, 2> get(int pair) const {
        return reinterpret_cast<const Vector<Out, 2> &>(pairs[pair]);
    }
};

// TMA's swizzle for rows of this width, which also spreads a warp's accesses over the banks.
DEVICE uint8_t *place_in(int buffer, unsigned row, unsigned byte) {
    return shared_memory + buffer + row * LINE_BYTES +
           (byte ^ (row % 8 * LINE_BYTES >> 3 & (LINE_BYTES - 16)));
}

// 16-bit pairs along the tile's rows move four at a time, as 8x8 matrices.
constexpr bool MOVES_MATRICES = sizeof(Out) == 2 && !PAIRS_DOWN;

constexpr bool MOVES_SINGLY = C_TRANSPOSED && !PAIRS_DOWN && !MOVES_MATRICES;

// The line of those matrices that this lane names.
DEVICE uint8_t *place_of_matrices(int buffer, int first_pair) {
    const int lane = lane_index(), half = lane / 8 % 2, column = 4 * first_pair + lane / 16 * 8;
    return C_TRANSPOSED ? place_in(buffer, column + lane % 8, half * 16)
                        : place_in(buffer, row_in_warp(lane % 8, half), column * 2);
}

DEVICE uint8_t *place_of_sum(int buffer, int sum) {
    const int row = row_of_sum(sum), column = column_of_sum(sum);
    return C_TRANSPOSED ? place_in(buffer, column, row * sizeof(Out))
                        : place_in(buffer, row, column * sizeof(Out));
}

DEVICE void write_chunk(const Chunk &chunk, int buffer) {
    const auto *pairs = chunk.pairs;
#pragma unroll
    for (int i = 0; i < Chunk::PAIRS; i += MOVES_MATRICES ? 4 : 1) {
        uint8_t *to = place_of_sum(buffer, sum_of_pair(i, 0));
        if (MOVES_MATRICES)
            store_matrices<C_TRANSPOSED>(
                place_of_matrices(buffer, i),
                {pairs[i].at[0], pairs[i + 1].at[0], pairs[i + 2].at[0], pairs[i + 3].at[0]});
        else if (sizeof(Out) == 1)
            *(uint16_t *)to = pairs[i].at[0];
        else if (MOVES_SINGLY)
            *(Out *)to = chunk.get(i).at[0],
                  *(Out *)place_of_sum(buffer, 2 * i + 1) = chunk.get(i).at[1];
        else
            *(Chunk::Pair *)to = pairs[i];
    }
}

DEVICE Chunk read_chunk(int buffer) {
    Chunk chunk;
    uint32_t words[4];
#pragma unroll
    for (int i = 0; i < Chunk::PAIRS; i++) {
        const uint8_t *from = place_of_sum(buffer, sum_of_pair(i, 0));
        if (MOVES_MATRICES && i % 4 == 0)
            load_matrices<C_TRANSPOSED>(words, place_of_matrices(buffer, i));
        if (MOVES_MATRICES)
            chunk.pairs[i] = {words[i % 4]};
        else if (sizeof(Out) == 1)
            chunk.pairs[i] = {*(const uint16_t *)from};
        else if (MOVES_SINGLY)
            chunk.set(i, widen(*(const Out *)from),
                      widen(*(const Out *)place_of_sum(buffer, 2 * i + 1)));
        else
            chunk.pairs[i] = *(const Chunk::Pair *)from;
    }
    return chunk;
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
