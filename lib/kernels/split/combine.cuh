// The last step of c64 by the 3M method. Each item has three planes of scaled f32 sums: the
// products of the real parts, of the imaginary parts, and of the parts' sums.
#pragma once

#include "lib/kernels/split/certify.cuh"

// A lane has two neighbouring elements in every other row of its warp's part.
constexpr int LANE_ROWS = COMBINED_ROWS / 2, ROW_SUMS = 4;

static_assert(COMBINED_COLUMNS == WARP_SIZE && COMBINED_ROWS == Cell<c64>::HEIGHT);

// Where a lane keeps a part of one of them: in squares of four, as tensor cores would.
DEVICE int sum_index(int lane_row, int element, int part) {
    return lane_row / 2 * 8 + element * 4 + lane_row % 2 * 2 + part;
}

extern "C" __global__
__launch_bounds__(REBUILD_THREADS,
                  READS_C ? 2 : 3) void combine(const __grid_constant__ RebuildParameters all) {
    const Shape &shape = all.shape;
    const int lane = threadIdx.x % WARP_SIZE;
    const unsigned across = CEIL_DIV(shape.n, COMBINED_COLUMNS),
                   down = CEIL_DIV(shape.m, COMBINED_ROWS);
    const unsigned warp = blockIdx.x * (REBUILD_THREADS / WARP_SIZE) + threadIdx.x / WARP_SIZE;
    const int item = warp / across / down, top = warp / across % down * COMBINED_ROWS,
              left = warp % across * COMBINED_COLUMNS;
    const int row = top + lane / 16, column = left + lane % 16 * 2;
    await_previous_kernel();
    if (item >= shape.batch || all.guard.state->falls_back)
        return;

    using Two = Vector<float, 2>;
    const int64_t plane_bytes = (int64_t)shape.m * all.pitch;
    float sums[LANE_ROWS * ROW_SUMS];
#pragma unroll
    for (int i = 0; i < LANE_ROWS; i++) {
        const uint8_t *from = all.planes + 3 * plane_bytes * item +
                              (int64_t)min(row + 2 * i, shape.m - 1) * all.pitch +
                              min(column, shape.n - 1 & ~1) * sizeof(float);
        const Two reals = *(const Two *)from, imaginaries = *(const Two *)(from + plane_bytes),
                  both = *(const Two *)(from + 2 * plane_bytes);
#pragma unroll
        for (int e = 0; e < 2; e++) {
            sums[sum_index(i, e, 0)] = reals.at[e] - imaginaries.at[e];
            sums[sum_index(i, e, 1)] = both.at[e] - (reals.at[e] + imaginaries.at[e]);
        }
    }
    const bool certified = unscale_and_certify<ROW_SUMS, COUNT_OF(sums)>(
        all.guard, item, [&](int i) -> float & { return sums[i]; },
        [&](int i) {
            return Element{row + i / 8 * 4 + (i & 2), 2 * (column + i / 4 % 2) + i % 2};
        });
    mark_cells<c64, COMBINED_ROWS, COMBINED_COLUMNS>(all.guard, item, top, left, !certified);
    if (!certified)
        return;

    const auto c_at = [&](int i) { return all.c + index_of(shape.c, item, row + 2 * i, column); };
    const auto exists = [&](int i, int e) { return row + 2 * i < shape.m && column + e < shape.n; };
    // All of the old C is read first, since no load could pass a store.
    Vector<c64, 2> results[LANE_ROWS] = {};
#pragma unroll
    for (int i = 0; i < LANE_ROWS; i++)
#pragma unroll
        for (int e = 0; e < 2; e++) {
            const c64 old = READS_C && exists(i, e) ? c_at(i)[e] : c64{};
            results[i].at[e] =
                scaled(shape, c64{sums[sum_index(i, e, 0)], sums[sum_index(i, e, 1)]}, &old);
        }
#pragma unroll
    for (int i = 0; i < LANE_ROWS; i++)
        if ((size_t)c_at(i) % 16 == 0 && exists(i, 1))
            *(Vector<c64, 2> *)c_at(i) = results[i];
        else
#pragma unroll
            for (int e = 0; e < 2; e++)
                if (exists(i, e))
                    c_at(i)[e] = results[i].at[e];
}
