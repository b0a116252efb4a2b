// From a warp's sums to its rows of C, a chunk at a time through shared memory.
//
// All SMs finish their tiles together, and memory cannot take so much at once. So the last
// HELD_CHUNKS stay in spare registers, and leave one by one while the next tile is multiplied.
#pragma once

#include "lib/kernels/split/pairs.cuh"
#include "lib/kernels/wgmma/bias.cuh"
#include "lib/kernels/wgmma/old_c.cuh"

class TileStore {
    static constexpr int CHUNKS = SLABS * SLAB_CHUNKS, UNHELD = CHUNKS - HELD_CHUNKS;

    const EncodedMap &map;
    Out *const c;
    const Shape &shape;
    const int first_buffer;
    int turn = 0; // among the buffers
    int item = 0, top = 0, left = 0, ragged_end = 0;
    int next_held = CHUNKS;
    TileBias bias;
    Chunk held[MAX(HELD_CHUNKS, 1)] = {};

    DEVICE Out *element(int row, int column) const {
        return c + index_of<C_TRANSPOSED>(shape.c, item, row, column);
    }

    // What a misaligned C holds at a pair. What lies beyond C is never stored, so it may read any
    // instead.
    DEVICE Vector<Out, 2> old_pair(int row, int column) const {
        constexpr int DOWN = PAIRS_DOWN, ACROSS = !PAIRS_DOWN;
        const auto near = [&](int down, int across) {
            return element(min(row + down, shape.m - 1), min(column + across, shape.n - 1));
        };
        if (C_ALIGNMENT < 2 * sizeof(Out))
            return {*near(0, 0), *near(DOWN, ACROSS)};
        return *(const Vector<Out, 2> *)element(min(row, shape.m - 1 - DOWN),
                                                min(column, shape.n - 1 - ACROSS));
    }

    using OldChunk = Vector<Vector<Out, 2>, Chunk::PAIRS>;

    DEVICE OldChunk load_old(int index) const {
        OldChunk old = {};
#pragma unroll
        for (int i = 0; READS_C && !OLD_C_IN_RING && i < Chunk::PAIRS; i++)
            old.at[i] = old_pair(
                top + index / SLAB_CHUNKS * SLAB_ROWS + row_of_sum(sum_of_pair(i, 0)),
                left + index % SLAB_CHUNKS * CHUNK_COLUMNS + column_of_sum(sum_of_pair(i, 0)));
        return old;
    }

    DEVICE Chunk convert(const Sums &sums, int index, const OldChunk &old) const {
        const int slab = index / SLAB_CHUNKS, first = index % SLAB_CHUNKS * CHUNK_COLUMNS / 2;
        Chunk chunk;
        Vector<Out, 4> biases;
#pragma unroll
        for (int i = 0; i < Chunk::PAIRS; i++) {
            if (i % 2 == 0)
                biases = bias.of_square(slab, first / 4 + i / 2);
            const auto result = [&](int which) {
                const int sum = sum_of_pair(i, which);
                const Partial product = sums[slab][first + sum];
                return SCHEME >= SCHEME_RESIDUES || THREE_M ? product
                       : OLD_C_IN_RING
                           ? activated(product, biases.at[sum % 4])
                           : scaled(shape, product, old.at[i].at + which, biases.at[sum % 4]);
            };
            if constexpr (SUMS_ARE_PAIRS && !OLD_C_IN_RING) {
                const Partial *parts = &sums[slab][first + sum_of_pair(i, 0)];
                const auto pair =
                    pair_results(shape, Vector<Partial, 2>{parts[0], parts[1]}, old.at[i]);
                chunk.set(i, widen(pair.at[0]), widen(pair.at[1]));
            } else {
                chunk.set(i, result(0), result(1));
            }
        }
        return chunk;
    }

    DEVICE int2 ends() const {
        return {row_end(shape, ragged_end), column_end(shape, ragged_end)};
    }

    // A store must stop at its group's end. So the map for groups has just a box's lines, which a
    // third coordinate slides down C, and the box starts so far along that the rest overhang.
    DEVICE int3 destination(int row, int column) const {
        constexpr int LINES = CHUNK_BYTES / LINE_BYTES;
        const int3 at = place_in_c(item, row, column);
        const int lines = min(ragged_end - at.y, LINES);
        return GROUPED ? int3{at.x, LINES - lines, at.y + lines} : at;
    }

    // write(buffer) puts the chunk in shared memory.
    template <class Write> DEVICE void send(unsigned index, Write write) {
        const int row = top + index / SLAB_CHUNKS * SLAB_ROWS,
                  first = index % SLAB_CHUNKS * CHUNK_COLUMNS;
        if (row >= ends().x || left + first >= ends().y)
            return;
        const int buffer_before = first_buffer + turn * CHUNK_BYTES;
        turn = turn + 1 == CHUNK_BUFFERS ? 0 : turn + 1;
        const int buffer = first_buffer + turn * CHUNK_BYTES;
        if constexpr (C_ALIGNMENT == 16) {
            await_tma_stores<CHUNK_BUFFERS - 1>();
            __syncwarp();
            write(buffer);
            fence_for_tma();
            __syncwarp();
            if (lane_index() == 0)
                tma_store<ADDS_TO_C>(map, destination(row, left + first), shared_address(buffer));
        } else {
            write(buffer);
            __syncwarp();
            constexpr int SIZE = sizeof(Out);
            SectorStore(buffer, buffer_before,
                        {(uint8_t *)element(row, left), (int64_t)shape.c.ld * SIZE, ends().x - row,
                         min(shape.n - left, TILE_N) * SIZE, first * SIZE})
                .run();
        }
        __syncwarp();
    }

    // Registers cannot be indexed, and moving a queue of them up would slow every k-step. A loop
    // here gets compiled to indexing.
    template <int FIRST = 0> DEVICE void write_held(int index, int buffer) const {
        if constexpr (FIRST + 1 < HELD_CHUNKS)
            if (index > UNHELD + FIRST)
                return write_held<FIRST + 1>(index, buffer);
        write_chunk(held[FIRST], buffer);
    }

  public:
    DEVICE TileStore(const EncodedMap &map, Out *c, const Shape &shape, int warp)
        : map(map), c(c), shape(shape),
          first_buffer(BUFFERS_OFFSET + warp * CHUNK_BUFFERS * CHUNK_BYTES) {}

    // While the tile is multiplied.
    DEVICE void load_bias(int new_top, int new_left) {
        bias.load(shape, new_top, new_left);
    }

    // Nothing may be held still.
    DEVICE void store(const Sums &sums, const Piece &piece, int new_top) {
        item = piece.item, top = new_top, left = piece.column, next_held = UNHELD;
        if (GROUPED)
            ragged_end = piece.ragged_end;
        // Each chunk that leaves frees registers, so the loads run ever further ahead.
        OldChunk old[CHUNKS];
        old[0] = load_old(0);
#pragma unroll
        for (int index = 0; index < CHUNKS; index++) {
            const Chunk chunk = convert(sums, index, old[index]);
#pragma unroll
            for (int later = 2 * index + 1; later < MIN(2 * index + 3, CHUNKS); later++)
                old[later] = load_old(later);
            if (index < UNHELD)
                send(index, [&](int buffer) { write_chunk(chunk, buffer); });
            else
                held[index - UNHELD] = chunk;
        }
    }

    // Sends one held chunk, and more until at most `kept` are left.
    DEVICE void send_held(int kept) {
        const int end = min(CHUNKS, max(next_held + 1, CHUNKS - kept));
#pragma unroll 1
        for (; HELD_CHUNKS && next_held < end; next_held++)
            send(next_held, [&](int buffer) { write_held(next_held, buffer); });
    }

    // Shared memory must outlast the stores that read it.
    DEVICE void finish() {
        send_held(0);
        await_tma_stores<0>();
    }
};
