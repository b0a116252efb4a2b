// From the sums that workers have staged in shared memory to C, which is stored in whole chunks.
#pragma once

#include "lib/kernels/narrow/window.cuh"

// Workers that share elements of C each stage a copy of the tile.
constexpr int COPIES = WAYS_K / merged_workers(TENSOR, WAYS_M *WAYS_N, WAYS_K);
// Split-K without a cluster stores plain sums, for a second kernel to add up.
constexpr bool STORES_SUMS = SPLITS > CLUSTER, ADDS_OLD = READS_C && !STORES_SUMS;
constexpr bool STAGES_RESULTS = stages_results(COPIES, SPLITS, READS_C);
using Stored = Either<STORES_SUMS, Sum, Out>::Type;
using Staged = Either<STAGES_RESULTS, Out, Sum>::Type;

struct OperandC {
    RULE Stream stream() {
        return {sizeof(Stored), SIZE_N, C_LD, C_STRIDE, C_BASE_ALIGN, true};
    }
    RULE WindowLayout layout() {
        return window_with(stream(), window_over(stream(), true, ITEMS, EXTENT_M, EXTENT_N),
                           C_PITCH, 0);
    }
};
using WindowC = Window<Stored, OperandC>;

template <class T> DEVICE T finish(const Shape &shape, Sum sum, const T *old) {
    if constexpr (STORES_SUMS)
        return sum;
    else
        return narrow<T>(scaled(shape, sum, old));
}

template <class T> DEVICE T to_stage(const Shape &shape, Sum sum) {
    if constexpr (STAGES_RESULTS)
        return finish<T>(shape, sum, nullptr);
    else
        return sum;
}

// Adds up WIDTH staged sums, always in the same order: the block's copies of them, or else the
// first copy in each block of the cluster.
template <int WIDTH, bool OF_CLUSTER, class T>
DEVICE Vector<T, WIDTH> sum_of_copies(const T *first) {
    constexpr int COUNT = OF_CLUSTER ? CLUSTER : COPIES;
    Vector<T, WIDTH> total;
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        const T *copy = first + i * WindowC::SPACE;
#if CLUSTER > 1
        if (OF_CLUSTER)
            copy = (const T *)__cluster_map_shared_rank(first, i);
#endif
        const auto sums = *(const Vector<T, WIDTH> *)copy;
#pragma unroll
        for (int e = 0; e < WIDTH; e++)
            total.at[e] = i ? total.at[e] + sums.at[e] : sums.at[e];
    }
    return total;
}

// `values` are the old C's, if that is read.
template <int WIDTH, class T>
DEVICE void store_piece(const Shape &shape, const T *staged, Vector<Stored, WIDTH> values,
                        Stored *c) {
    if constexpr (STAGES_RESULTS) {
        values = *(const Vector<T, WIDTH> *)staged;
    } else {
        const auto sums = sum_of_copies<WIDTH, (CLUSTER > 1)>(staged);
#pragma unroll
        for (int e = 0; e < WIDTH; e++)
            values.at[e] = finish(shape, sums.at[e], &values.at[e]);
    }
    if constexpr (sizeof values == 16) {
        uint4 bits;
        memcpy(&bits, &values, sizeof bits);
        __stwb((uint4 *)c, bits); // the compiler may break up a plain assignment
    } else {
        *(Vector<Stored, WIDTH> *)c = values;
    }
}

// A thread's share of storing the window of C. A load cannot pass a store that might alias it, so
// the old C is read a batch at a time, before any of that batch is stored.
struct Storer {
    static constexpr int CHUNK = WindowC::CHUNK, ALIGN = WindowC::ALIGN, MOVERS = CLUSTER * THREADS;
    static constexpr int TURNS = WindowC::MOST_TURNS<MOVERS>, BATCH = ADDS_OLD ? 8 : TURNS;
    static constexpr int PIECE_TURNS = CEIL_DIV(WindowC::SEGMENTS * WindowC::PIECES, MOVERS);
    static constexpr int PIECE_BATCH = MAX(MIN(PIECE_TURNS, 4), 1);

    WindowC window;
    Vector<Stored, CHUNK> old_chunks[BATCH];
    Vector<Stored, ALIGN> old_pieces[PIECE_BATCH];

    static DEVICE unsigned mover() {
        return blockIdx.x % CLUSTER * THREADS + threadIdx.x;
    }

    // Calls visit(place in the batch, in the buffer, in C) for the batch that starts at `turn`.
    template <class Visit> DEVICE void for_whole_chunks(int turn, Visit visit) const {
        window.for_each_chunk<MOVERS>(mover(), [&](Chunk chunk) {
            if (chunk.turn / BATCH == turn / BATCH && chunk.first <= 0 && chunk.end >= CHUNK)
                visit(chunk.turn % BATCH, chunk.in_buffer, window.first + chunk.own + chunk.fixed);
        });
    }

    template <class Visit> DEVICE void for_pieces(int turn, Visit visit) const {
#pragma unroll
        for (int i = 0; i < MIN(PIECE_BATCH, PIECE_TURNS); i++) {
            const auto piece = window.piece((turn + i + 1) * MOVERS - 1 - mover());
            if (piece.exists)
                visit(i, piece.in_buffer, window.first + piece.in_operand);
        }
    }

    DEVICE void read_old_chunks(int turn) {
        for_whole_chunks(turn, [&](int i, Place, const Stored *c) {
            old_chunks[i] = *(const Vector<Stored, CHUNK> *)c;
        });
    }

    DEVICE void read_old_pieces(int turn) {
        for_pieces(turn, [&](int i, int, const Stored *c) {
            old_pieces[i] = *(const Vector<Stored, ALIGN> *)c;
        });
    }

    // Brings the old C to the L2, while the block multiplies.
    DEVICE void prefetch_old() const {
        if constexpr (ADDS_OLD) {
#pragma unroll
            for (int turn = 0; turn < TURNS; turn += BATCH)
                for_whole_chunks(turn, [](int, Place, const Stored *c) { prefetch_to_l2(c); });
#pragma unroll 1
            for (int turn = 0; turn < PIECE_TURNS; turn += PIECE_BATCH)
                for_pieces(turn, [](int, int, const Stored *c) { prefetch_to_l2(c); });
        }
    }

    // Reads the first batch of it, while the block's workers wait for each other.
    DEVICE void read_old() {
        if constexpr (ADDS_OLD) {
            read_old_chunks(0);
            read_old_pieces(0);
        }
    }

    DEVICE void store(const Shape &shape, const Staged *staged) {
#pragma unroll
        for (int turn = 0; turn < TURNS; turn += BATCH) {
            if (ADDS_OLD && turn > 0)
                read_old_chunks(turn);
            for_whole_chunks(turn, [&](int i, Place place, Stored *c) {
                store_piece(shape, place.in(staged), old_chunks[i], c);
            });
        }
#pragma unroll 1
        for (int turn = 0; turn < PIECE_TURNS; turn += PIECE_BATCH) {
            if (ADDS_OLD && turn > 0)
                read_old_pieces(turn);
            for_pieces(turn, [&](int i, int place, Stored *c) {
                store_piece(shape, staged + place, old_pieces[i], c);
            });
        }
    }
};
