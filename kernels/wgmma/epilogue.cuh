// From a warp's sums to its rows of C, a chunk at a time through shared memory.
//
// All SMs finish their tiles together, and memory cannot take so much at once. So the last
// HELD_CHUNKS stay in spare registers, and leave one by one while the next tile is multiplied.
#pragma once

#include "kernels/wgmma/chunk.cuh"

class Epilogue {
    static constexpr int SLAB_CHUNKS = TILE_N / CHUNK_COLUMNS, CHUNKS = SLABS * SLAB_CHUNKS,
                         UNHELD = CHUNKS - HELD_CHUNKS;

    const TensorMap &map;
    Out *const c;
    const Shape &shape;
    const int first_buffer;
    int turn = 0; // among the buffers
    int item = 0, top = 0, left = 0;
    int next_held = CHUNKS;
    Chunk held[MAX(HELD_CHUNKS, 1)] = {};

    DEVICE Out *element(int row, int column) const {
        return c + (C_TRANSPOSED ? ((int64_t)item * shape.n + column) * shape.m + row
                                 : ((int64_t)item * shape.m + row) * shape.n + column);
    }

    DEVICE Sum finished(Partial sum, int row, int column) const {
#if SCHEME == SCHEME_RESIDUES
        return sum;
#else
        // What lies beyond C is never stored, so it may read any element instead.
        return scaled(shape, sum, element(min(row, shape.m - 1), min(column, shape.n - 1)));
#endif
    }

    DEVICE Chunk convert(const Sums &sums, int index) const {
        const int slab = index / SLAB_CHUNKS, first = index % SLAB_CHUNKS * CHUNK_COLUMNS;
        const auto result = [&](int sum) {
            return finished(sums[slab][first / 2 + sum], top + slab * SLAB_ROWS + row_of_sum(sum),
                            left + first + column_of_sum(sum));
        };
        Chunk chunk;
#pragma unroll
        for (int i = 0; i < Chunk::PAIRS; i++)
            chunk.set(i, result(sum_of_pair(i, 0)), result(sum_of_pair(i, 1)));
        return chunk;
    }

    DEVICE void send(const Chunk &chunk, unsigned index) {
        const int row = top + index / SLAB_CHUNKS * SLAB_ROWS,
                  first = index % SLAB_CHUNKS * CHUNK_COLUMNS;
        if (row >= shape.m || left + first >= shape.n)
            return;
        const int buffer_before = first_buffer + turn * CHUNK_BYTES;
        turn = turn + 1 == CHUNK_BUFFERS ? 0 : turn + 1;
        const int buffer = first_buffer + turn * CHUNK_BYTES;
        if constexpr (C_ALIGNMENT == 16) {
            await_tma_stores<CHUNK_BUFFERS - 1>();
            __syncwarp();
            write_chunk(chunk, buffer);
            fence_for_tma();
            __syncwarp();
            if (lane_index() == 0)
                tma_store(map,
                          C_TRANSPOSED ? int3{row, left + first, item}
                                       : int3{left + first, row, item},
                          shared_address(buffer));
        } else {
            write_chunk(chunk, buffer);
            __syncwarp();
            constexpr int SIZE = sizeof(Out);
            HandStore(buffer, buffer_before,
                      {(uint8_t *)element(row, left), (int64_t)shape.n * SIZE, shape.m - row,
                       min(shape.n - left, TILE_N) * SIZE, first * SIZE})
                .run();
        }
        __syncwarp();
    }

    DEVICE void send_all_held() {
#pragma unroll 1
        while (HELD_CHUNKS && next_held < CHUNKS)
            send_one_held();
    }

  public:
    DEVICE Epilogue(const TensorMap &map, Out *c, const Shape &shape, int warp)
        : map(map), c(c), shape(shape),
          first_buffer(BUFFERS_OFFSET + warp * CHUNK_BUFFERS * CHUNK_BYTES) {}

    DEVICE void store(const Sums &sums, int new_item, int new_top, int new_left) {
        send_all_held();
        item = new_item, top = new_top, left = new_left, next_held = UNHELD;
#pragma unroll
        for (int index = 0; index < CHUNKS; index++)
            if (index < UNHELD)
                send(convert(sums, index), index);
            else
                held[index - UNHELD] = convert(sums, index);
    }

    DEVICE void send_one_held() {
        if (!HELD_CHUNKS || next_held == CHUNKS)
            return;
        send(held[0], next_held++);
        // Registers cannot be indexed, so the queue moves up.
#pragma unroll
        for (int i = 1; i < HELD_CHUNKS; i++)
            held[i - 1] = held[i];
    }

    // Shared memory must outlast the stores that read it.
    DEVICE void finish() {
        send_all_held();
        await_tma_stores<0>();
    }
};
