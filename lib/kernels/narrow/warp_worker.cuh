// A worker that is one warp: it sums PART_M x PART_N elements of C on the tensor cores.
#pragma once

#include "lib/kernels/narrow/fragment.cuh"
#if HALVES
#include "lib/kernels/narrow/halves.cuh"
#endif

struct Worker {
    static constexpr int PART_M = TILE_M / WAYS_M, PART_N = TILE_N / WAYS_N, MERGED = 1;
    using Rows = Fragments<OperandA, PART_M, WAYS_M>;
    using Columns = Fragments<OperandB, PART_N, WAYS_N>;
    static constexpr int GROUP = Columns::INTERLEAVED ? 4 : 2;

    int way_m, way_n;
    Sum sums[PART_M / 16][PART_N / 8][4];

    DEVICE int row(int i, int e) const {
        return Rows::side(way_m, i, e / 2, threadIdx.x % WARP_SIZE / 4);
    }

    DEVICE int column(int j, int e) const {
        return Columns::side(way_n, j / 2, j % 2, threadIdx.x % 4 * 2 + e % 2);
    }

    // A RAGGED slice may reach beyond `depth`.
    template <bool RAGGED>
    DEVICE void add_slice(const OperandA &a, const OperandB &b, int k, int depth) {
        constexpr int COUNT = SLICE / FRAGMENT_K;
        Word rows[PART_M / 16][COUNT][4], columns[ROUND_UP(PART_N, 16) / 8][COUNT][2];
#pragma unroll
        for (int f = 0; f < COUNT; f++) {
#pragma unroll
            for (int i = 0; i < PART_M / 16; i++)
                Rows::read<RAGGED>(rows[i][f], a, way_m, i, k + f * FRAGMENT_K, depth);
#pragma unroll
            for (int j = 0; j < PART_N / 8; j += 2) {
                Word words[4];
                Columns::read<RAGGED>(words, b, way_n, j / 2, k + f * FRAGMENT_K, depth);
#pragma unroll
                for (int e = 0; e < 4; e++)
                    columns[j + e % 2][f][e / 2] = words[e];
            }
        }
#pragma unroll
        for (int i = 0; i < PART_M / 16; i++)
#pragma unroll
            for (int j = 0; j < PART_N / 8; j++)
#if HALVES
                add_halves(sums[i][j], rows[i], columns[j]);
#else
                mma_16x8<In>(sums[i][j], rows[i][0], columns[j][0]);
#endif
    }

    // TERMS of K on the ordinary cores, for f32 that cannot be halved.
    static constexpr int TERMS = shared_power(DEPTH, 4);

    template <int TILE, class Side>
    static DEVICE Vector<In, TERMS> terms(const Side &from, int side, int k) {
        constexpr int WIDTH = Side::K_MAJOR ? MIN(TERMS, Side::layout().align) : 1;
        Vector<In, TERMS> values;
#pragma unroll
        for (int t = 0; t < TERMS; t += WIDTH)
            *(Vector<In, WIDTH> *)&values.at[t] =
                *(const Vector<In, WIDTH> *)from.template place<TILE - 1>(side, k, 0, t)
                     .in(from.buffer);
        return values;
    }

    DEVICE void add_terms(const OperandA &a, const OperandB &b, int k) {
#pragma unroll
        for (int i = 0; i < PART_M / 16; i++)
#pragma unroll
            for (int j = 0; j < PART_N / 8; j++)
#pragma unroll
                for (int e = 0; e < 4; e++) {
                    const auto left = terms<TILE_M>(a, row(i, e), k);
                    const auto right = terms<TILE_N>(b, column(j, e), k);
#pragma unroll
                    for (int t = 0; t < TERMS; t++)
                        sums[i][j][e] += widen(left.at[t]) * widen(right.at[t]);
                }
    }

    // Calls put(row, column, GROUP neighbouring sums).
    template <class Put> DEVICE void hand_over(Put put) const {
        constexpr int TOGETHER = GROUP / 2; // products of 8 columns whose columns alternate
#pragma unroll
        for (int i = 0; i < PART_M / 16; i++)
#pragma unroll
            for (int j = 0; j < PART_N / 8; j += TOGETHER)
#pragma unroll
                for (int e = 0; e < 4; e += 2) {
                    Sum group[GROUP];
#pragma unroll
                    for (int x = 0; x < GROUP; x++)
                        group[x] = sums[i][j + x % TOGETHER][e + x / TOGETHER];
                    put(row(i, e), column(j, e), group);
                }
    }
};
