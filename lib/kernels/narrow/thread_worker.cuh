// A worker that is one thread: it sums PART_M x PART_N elements of C on the ordinary cores.
#pragma once

#include "lib/kernels/narrow/operand.cuh"

// One thread's PART rows of A or columns of B, of which WAYS threads make a tile. They are dealt
// out in groups of one load, so that neighbouring threads read neighbouring addresses.
template <class Side, int PART, int WAYS> struct Share {
    static constexpr int WIDTH = thread_load_width(Side::layout(), Side::K_MAJOR, PART, SLICE);
    static constexpr int GROUP = Side::K_MAJOR ? 1 : WIDTH, K_GROUP = WIDTH / GROUP;

    static DEVICE int side(int way, int i) {
        return way * GROUP + (i / GROUP * WAYS * GROUP + i % GROUP);
    }

    Sum at[PART][SLICE];

    template <bool RAGGED> DEVICE void read(const Side &from, int way, int k, int depth) {
        using Load = Vector<In, WIDTH>;
#pragma unroll
        for (int j = 0; j < SLICE; j += K_GROUP)
#pragma unroll
            for (int i = 0; i < PART; i += GROUP) {
                const KeptPlace place = from.template place<(WAYS - 1) * GROUP, GROUP>(
                    side(way, 0), 0, side(0, i), k + j);
                Load load = {};
                if (!RAGGED || k + j < depth)
                    load = *(const Load *)place.in(from.buffer);
#pragma unroll
                for (int e = 0; e < WIDTH; e++)
                    at[i + e % GROUP][j + e / GROUP] =
                        conjugate_if<Side::CONJUGATED>(widen(load.at[e]));
            }
    }
};

template <class T> DEVICE T from_other_lane(T value, int lane_bits) {
    if constexpr (is_complex<T>)
        return {from_other_lane(value.re, lane_bits), from_other_lane(value.im, lane_bits)};
    else
        return __shfl_xor_sync(FULL_WARP, value, lane_bits);
}

struct Worker {
    static constexpr int PART_M = TILE_M / WAYS_M, PART_N = TILE_N / WAYS_N;
    static constexpr int MERGED = merged_workers(false, WAYS_M *WAYS_N, WAYS_K);
    using Rows = Share<OperandA, PART_M, WAYS_M>;
    using Columns = Share<OperandB, PART_N, WAYS_N>;
    static constexpr int GROUP = Columns::GROUP;

    int way_m, way_n;
    Sum sums[PART_M][PART_N];

    // A RAGGED slice may reach beyond `depth`.
    template <bool RAGGED>
    DEVICE void add_slice(const OperandA &a, const OperandB &b, int k, int depth) {
        Rows rows;
        Columns columns;
        rows.template read<RAGGED>(a, way_m, k, depth);
        columns.template read<RAGGED>(b, way_n, k, depth);
#pragma unroll
        for (int s = 0; s < SLICE; s++)
#pragma unroll
            for (int i = 0; i < PART_M; i++)
#pragma unroll
                for (int j = 0; j < PART_N; j++)
                    add_product(sums[i][j], rows.at[i][s], columns.at[j][s]);
    }

    DEVICE int first_row() const {
        return Rows::side(way_m, 0);
    }

    DEVICE int first_column() const {
        return Columns::side(way_n, 0);
    }

    // Calls put(rows and columns from the first, GROUP neighbouring sums).
    template <class Put> DEVICE void hand_over(Put put) const {
#pragma unroll
        for (int i = 0; i < PART_M; i++)
#pragma unroll
            for (int j = 0; j < PART_N; j += GROUP) {
                Sum group[GROUP];
#pragma unroll
                for (int e = 0; e < GROUP; e++) {
                    group[e] = sums[i][j + e];
#pragma unroll
                    for (int gap = 1; gap < MERGED; gap *= 2)
                        group[e] += from_other_lane(group[e], gap * WAYS_M * WAYS_N);
                }
                put(Rows::side(0, i), Columns::side(0, j), group);
            }
    }
};
