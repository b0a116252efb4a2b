// From a warp's sums to its 16 rows of C, a chunk at a time through shared memory. TMA stores the
// chunks while the warp goes on to its next tile; where C's rows are misaligned, the warp does.
#pragma once

#include "kernels/wgmma/order.cuh"

constexpr int CHUNK_COLUMNS = CHUNK_WIDTH / sizeof(Out);
using Pair = Vector<Out, 2>;

// TMA's swizzle for rows of this width, which also spreads a warp's writes over the banks.
DEVICE int swizzled(unsigned row, unsigned byte) {
    return row * CHUNK_WIDTH + (byte ^ (row % 8 * CHUNK_WIDTH >> 3 & (CHUNK_WIDTH - 16)));
}

template <class T> DEVICE Vector<T, 2> narrow_pair(SumOf<T> left, SumOf<T> right) {
    if constexpr (sizeof(T) == 2) {
        const uint32_t bits =
            same_type<T, f16> ? f32_to_f16x2(left, right) : f32_to_bf16x2(left, right);
        return reinterpret_cast<const Vector<T, 2> &>(bits);
    } else {
        return {narrow<T>(left), narrow<T>(right)};
    }
}

class Epilogue {
    const TensorMap &map;
    Out *const c;
    const Shape &shape;
    const int buffers_offset;
    int buffer = 0;

    DEVICE Out *element(int item, int row, int column) const {
        return c + ((int64_t)item * shape.m + row) * shape.n + column;
    }

    DEVICE Sum finished(Partial sum, int item, int row, int column) const {
#if SCHEME == SCHEME_RESIDUES
        return sum;
#else
        // What lies beyond C is never stored, so it may read any element instead.
        return scaled(shape, sum, element(item, min(row, shape.m - 1), min(column, shape.n - 1)));
#endif
    }

    // In units of C_ALIGNMENT bytes, each lane keeping to one column.
    DEVICE void store_by_hand(const uint8_t *chunk, int3 at) const {
        using Unit = Vector<uint8_t, C_ALIGNMENT>;
        constexpr int UNITS = CHUNK_WIDTH / C_ALIGNMENT, LANES = MIN(UNITS, WARP_SIZE),
                      ROWS_AT_ONCE = MIN(WARP_SIZE / LANES, WARP_ROWS);
        const int first_row = lane_index() / LANES, rows = shape.m - at.y - first_row;
        const int64_t pitch = (int64_t)shape.n * sizeof(Out);
#pragma unroll
        for (int first_unit = 0; first_unit < UNITS; first_unit += LANES) {
            const int byte = (first_unit + lane_index() % LANES) * C_ALIGNMENT,
                      column = at.x + byte / sizeof(Out);
            Unit units[WARP_ROWS / ROWS_AT_ONCE];
#pragma unroll
            for (int row = 0; row < WARP_ROWS; row += ROWS_AT_ONCE)
                units[row / ROWS_AT_ONCE] =
                    *(const Unit *)(chunk + swizzled(first_row + row, byte));
            uint8_t *to = (uint8_t *)element(at.z, at.y + first_row, column);
            const int rows_inside = column < shape.n ? rows : 0;
#pragma unroll
            for (int row = 0; row < WARP_ROWS; row += ROWS_AT_ONCE, to += ROWS_AT_ONCE * pitch)
                if (row < rows_inside)
                    *(Unit *)to = units[row / ROWS_AT_ONCE];
        }
    }

  public:
    DEVICE Epilogue(const TensorMap &map, Out *c, const Shape &shape, int warp)
        : map(map), c(c), shape(shape),
          buffers_offset(BUFFERS_OFFSET + warp * CHUNK_BUFFERS * CHUNK_BYTES) {}

    DEVICE void store(const Partial (&sums)[SLAB_SUMS], int item, int top, int left) {
        if (top >= shape.m)
            return;
#pragma unroll
        for (int first = 0; first < TILE_N; first += CHUNK_COLUMNS) {
            if (left + first >= shape.n)
                break;
            const int offset = buffers_offset + buffer * CHUNK_BYTES;
            buffer = buffer + 1 == CHUNK_BUFFERS ? 0 : buffer + 1;
            Pair pairs[CHUNK_COLUMNS / 4];
#pragma unroll
            for (int i = 0; i < CHUNK_COLUMNS / 4; i++) {
                const int row = top + lane_index() / 4 + i % 2 * 8,
                          column = left + first + i / 2 * 8 + lane_index() % 4 * 2;
                const Partial *two = &sums[first / 2 + 2 * i];
                pairs[i] = narrow_pair<Out>(finished(two[0], item, row, column),
                                            finished(two[1], item, row, column + 1));
            }
            if (C_ALIGNMENT == 16)
                await_tma_stores<CHUNK_BUFFERS - 1>();
            __syncwarp();
#pragma unroll
            for (int i = 0; i < CHUNK_COLUMNS / 4; i++)
                *(Pair *)(shared_memory + offset +
                          swizzled(lane_index() / 4 + i % 2 * 8,
                                   (i / 2 * 4 + lane_index() % 4) * sizeof(Pair))) = pairs[i];
            if (C_ALIGNMENT == 16)
                fence_for_tma();
            __syncwarp();
            if (C_ALIGNMENT < 16)
                store_by_hand(shared_memory + offset, {left + first, top, item});
            else if (lane_index() == 0)
                tma_store(map, {left + first, top, item}, shared_address(offset));
        }
    }

    // Shared memory must outlast the stores that read it.
    DEVICE void finish() {
        await_tma_stores<0>();
    }
};
