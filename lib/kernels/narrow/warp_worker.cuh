// A worker that is one warp: it sums PART_M x PART_N elements of C on the tensor cores.
#pragma once

#include "lib/kernels/complex_mma.cuh"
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

    DEVICE int first_row() const {
        return Rows::side(way_m, 0, 0, threadIdx.x % WARP_SIZE / 4);
    }

    DEVICE int first_column() const {
        return Columns::side(way_n, 0, 0, threadIdx.x % 4 * 2);
    }

    // How far from those sums[i][j][e] lies.
    static DEVICE int rows_to(int i, int e) {
        return Rows::side(0, i, e / 2, 0);
    }

    static DEVICE int columns_to(int j, int e) {
        return Columns::side(0, j / 2, j % 2, e % 2);
    }

    // A RAGGED slice may reach beyond `depth`. add(sums, rows, columns) multiplies fragments.
    template <bool RAGGED, class Add>
    DEVICE void add_slice(const OperandA &a, const OperandB &b, int k, int depth, Add add) {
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
                add(sums[i][j], rows[i], columns[j]);
    }

    // TERMS of K on the ordinary cores, for elements that cannot be halved.
    static constexpr int TERMS = shared_power(DEPTH, 4);

    template <int LAST_SIDE, class Side>
    static DEVICE Vector<In, TERMS> terms(const Side &from, int side, int more, int k) {
        constexpr int WIDTH = Side::K_MAJOR ? MIN(TERMS, Side::layout().align) : 1;
        Vector<In, TERMS> values;
#pragma unroll
        for (int t = 0; t < TERMS; t += WIDTH)
            *(Vector<In, WIDTH> *)&values.at[t] =
                *(const Vector<In, WIDTH> *)from.template place<LAST_SIDE>(side, k, more, t)
                     .in(from.buffer);
        return values;
    }

    DEVICE void add_terms(const OperandA &a, const OperandB &b, int k) {
        Vector<In, TERMS> rows[PART_M / 16][2], columns[PART_N / 8][2];
#pragma unroll
        for (int i = 0; i < PART_M / 8; i++)
            rows[i / 2][i % 2] =
                terms<Rows::LAST_PART + 7>(a, first_row(), rows_to(i / 2, i % 2 * 2), k);
#pragma unroll
        for (int j = 0; j < PART_N / 4; j++)
            columns[j / 2][j % 2] =
                terms<Columns::LAST_PART + 6>(b, first_column(), columns_to(j / 2, j % 2), k);
#pragma unroll
        for (int t = 0; t < TERMS; t++)
#pragma unroll
            for (int i = 0; i < PART_M / 16; i++)
#pragma unroll
                for (int j = 0; j < PART_N / 8; j++)
#pragma unroll
                    for (int e = 0; e < 4; e++)
                        add_product(sums[i][j][e],
                                    conjugate_if<A_CONJUGATED>(widen(rows[i][e / 2].at[t])),
                                    conjugate_if<B_CONJUGATED>(widen(columns[j][e % 2].at[t])));
    }

    // Calls put(rows and columns from the first, GROUP neighbouring sums).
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
                    put(rows_to(i, e), columns_to(j, e), group);
                }
    }
};
