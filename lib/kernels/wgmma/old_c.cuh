// The old C, where TMA can read it. It follows its tile's last k-step through the ring, so it needs
// neither registers nor shared memory of its own, and arrives while the tile is multiplied.
//
// A stage holds as many columns of chunks as fit, each as high as the tile.
#pragma once

#include "lib/kernels/split/pairs.cuh"
#include "lib/kernels/wgmma/chunk.cuh"
#include "lib/kernels/wgmma/groups.cuh"

constexpr bool OLD_C_IN_RING = READS_C && C_ALIGNMENT == 16;
constexpr int OLD_COLUMN_BYTES = TILE_M * CHUNK_WIDTH;
constexpr int OLD_STAGE_CHUNKS = STAGE_BYTES / OLD_COLUMN_BYTES;
constexpr int OLD_STAGES =
    OLD_C_IN_RING ? old_c_stages(TILE_M, CHUNK_WIDTH, SLAB_CHUNKS, STAGE_BYTES) : 0;

// Brings it to the cache over the tile's last k-steps. Were all SMs to ask for theirs at once, A
// and B would wait behind it. `band` counts those that have been asked for.
DEVICE void prefetch_old_c(const EncodedMap &bands, const Piece &piece, int k_step, int &band) {
    constexpr int BANDS = (C_TRANSPOSED ? TILE_N : TILE_M) / OLD_C_LINES;
    const int span = min(piece.end - piece.first, OLD_C_STEPS),
              done = span - (piece.end - 1 - k_step);
#pragma unroll 1
    for (; done > 0 && band * span < done * BANDS; band++)
        tma_prefetch(bands,
                     place_in_c(piece.item, piece.row + (C_TRANSPOSED ? 0 : band * OLD_C_LINES),
                                piece.column + (C_TRANSPOSED ? band * OLD_C_LINES : 0)));
}

DEVICE void load_old_c(const EncodedMap &chunks, const Piece &piece, int columns, Stage &stage) {
    constexpr int BOX_ROWS = old_c_box_rows(TILE_M, C_TRANSPOSED);
    const int needed = CEIL_DIV(max(min(columns, TILE_N), 0), CHUNK_COLUMNS);
#pragma unroll 1
    for (int first = 0; first < SLAB_CHUNKS; first += OLD_STAGE_CHUNKS, stage.advance()) {
        const int count = max(min(needed - first, OLD_STAGE_CHUNKS), 0);
        barrier_await(stage.empty(), stage.lap ^ 1);
        barrier_expect(stage.full(), count * OLD_COLUMN_BYTES);
#pragma unroll 1
        for (int i = 0; i < count; i++)
#pragma unroll
            for (int row = 0; row < TILE_M; row += BOX_ROWS)
                tma_load(stage.a() + i * OLD_COLUMN_BYTES + row * CHUNK_WIDTH, chunks,
                         place_in_c(piece.item, piece.row + row,
                                    piece.column + (first + i) * CHUNK_COLUMNS),
                         stage.full());
    }
}

DEVICE void await_old_c(Stage stage) {
#pragma unroll
    for (int i = 0; i < OLD_STAGES; i++, stage.advance())
        barrier_await(stage.full(), stage.lap);
}

// Makes a warp's sums alpha times themselves plus beta times the old C.
DEVICE void add_old_c(Sums &sums, const Shape &shape, int warp, Stage &stage) {
#pragma unroll
    for (int column = 0; column < SLAB_CHUNKS; column++) {
        if (column % OLD_STAGE_CHUNKS == 0)
            barrier_await(stage.full(), stage.lap);
#pragma unroll
        for (int slab = 0; slab < SLABS; slab++) {
            const Chunk old = read_chunk(stage.index * STAGE_BYTES +
                                         column % OLD_STAGE_CHUNKS * OLD_COLUMN_BYTES +
                                         (first_row_of(warp) + slab * SLAB_ROWS) * CHUNK_WIDTH);
#pragma unroll
            for (int i = 0; i < 2 * Chunk::PAIRS; i++) {
                const int at = column * CHUNK_COLUMNS / 2 + sum_of_pair(i / 2, i % 2);
                Partial &sum = sums[slab][at];
                if (!SUMS_ARE_PAIRS) {
                    sum = scalar_as<Partial>(shape.alpha) * sum +
                          scalar_as<Partial>(shape.beta) * widen(old.get(i / 2).at[i % 2]);
                } else if (i % 2) {
                    Partial &real = sums[slab][at - 1];
                    const auto number =
                        pair_results(shape, Vector<Partial, 2>{real, sum}, old.get(i / 2));
                    real = widen(number.at[0]), sum = widen(number.at[1]);
                }
            }
        }
        if ((column + 1) % OLD_STAGE_CHUNKS == 0 || column + 1 == SLAB_CHUNKS) {
            // An arrival can overtake reads that are still queued, and TMA would overwrite them.
            fence_for_tma();
            __syncwarp();
            release(stage.empty());
            stage.advance();
        }
    }
}
