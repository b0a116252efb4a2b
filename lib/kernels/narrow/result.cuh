// From the sums that workers have staged in shared memory to C, which is stored in whole chunks.
#pragma once

#include "lib/kernels/grid.cuh"
#include "lib/kernels/narrow/operand.cuh"

// Workers that share elements of C each stage a copy of the tile.
constexpr int COPIES = WAYS_K / merged_workers(TENSOR, WAYS_M *WAYS_N, WAYS_K);
// Split-K without a cluster stores plain sums, for a second kernel to add up.
constexpr bool STORES_SUMS = SPLITS > CLUSTER;
constexpr bool ADDS_OLD = READS_C && !STORES_SUMS, ADDS_BIAS = HAS_BIAS && !STORES_SUMS;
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

RULE SharedLayout shared() {
    return shared_layout(IS_TINY, STAGES, OperandA::layout(), OperandB::layout(),
                         COPIES * WindowC::SPACE * sizeof(Staged), HALVES * THREADS, 0);
}
constexpr int B_AT = shared().b, STAGE_BYTES = shared().stage, STAGED_AT = shared().staged;
constexpr int SCRATCH_AT = shared().scratch, BIAS_AT = shared().bias;

template <class T> DEVICE T *shared_at(int byte) {
    return (T *)(&shared_as<uint8_t>() + byte);
}

// The bias of WIDTH neighbouring elements, from a column of the window or of a longer segment.
template <int WIDTH> DEVICE Vector<Out, WIDTH> bias_from(unsigned column) {
    constexpr int PIECE = MIN(WIDTH, WindowC::ALIGN);
    Vector<Out, WIDTH> bias = {};
#pragma unroll
    for (int e = 0; ADDS_BIAS && e < WIDTH; e += PIECE) {
        const int at = WindowC::SEGMENT == SEGMENT_LINE ? column + e : (column + e) % EXTENT_N;
        *(Vector<Out, PIECE> *)&bias.at[e] =
            *(const Vector<Out, PIECE> *)(shared_at<Out>(BIAS_AT) + at);
    }
    return bias;
}

// What goes to global memory for WIDTH sums from `column`. `old` is the old C, if that is read.
template <int WIDTH, class T = Stored>
DEVICE Vector<T, WIDTH> finish(const Shape &shape, Vector<Sum, WIDTH> sums, int column,
                               Vector<T, WIDTH> old = {}) {
    if constexpr (STORES_SUMS)
        return sums;
    else
        return results(shape, sums, old, bias_from<WIDTH>(column));
}

template <int WIDTH>
DEVICE Vector<Staged, WIDTH> to_stage(const Shape &shape, Vector<Sum, WIDTH> sums, int column) {
    if constexpr (STAGES_RESULTS)
        return finish(shape, sums, column);
    else
        return sums;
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
DEVICE void store_piece(const Shape &shape, const T *staged, int column,
                        Vector<Stored, WIDTH> values, Stored *c) {
    if constexpr (STAGES_RESULTS) {
        values = *(const Vector<T, WIDTH> *)staged;
    } else {
        values = finish(shape, sum_of_copies<WIDTH, (CLUSTER > 1)>(staged), column, values);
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
    // The old C takes the registers that the sums have left.
    static constexpr int REGISTERS = MIN(65536 / (THREADS * RESIDENT), 256);
    static constexpr int TURNS = WindowC::MOST_TURNS<MOVERS>;
    static constexpr int BATCH = ADDS_OLD ? MIN(TURNS, REGISTERS / 8) : TURNS;
    static constexpr int PIECE_TURNS = CEIL_DIV(WindowC::SEGMENTS * WindowC::PIECES, MOVERS);
    static constexpr int PIECE_BATCH = MAX(MIN(PIECE_TURNS, 4), 1);

    using Piece = WindowC::Piece;

    WindowC window;
    Vector<Stored, CHUNK> old_chunks[BATCH];
    Vector<Stored, ALIGN> old_pieces[PIECE_BATCH];

    static DEVICE unsigned mover() {
        return blockIdx.x % CLUSTER * THREADS + threadIdx.x;
    }

    // Calls visit(place in the batch, the chunk, where in C) for the batch that starts at `turn`.
    // Many stores in one burst hold up the SM's other blocks. If PACED, a barrier of the warp keeps
    // the compiler from gathering them, in the turns that every thread takes.
    template <bool PACED = false, class Visit>
    DEVICE void for_whole_chunks(int turn, Visit visit) const {
        constexpr int FULL_TURNS = WindowC::SEGMENTS * WindowC::CHUNKS / MOVERS;
        constexpr bool IS_BURST = PACED && WindowC::IS_IN_CHUNKS && FULL_TURNS > 8;
        window.for_each_chunk<MOVERS>(mover(), [&](Chunk chunk) {
            if (chunk.turn / BATCH != turn / BATCH)
                return;
            if (chunk.first <= 0 && chunk.end >= CHUNK)
                visit(chunk.turn % BATCH, chunk, window.first + chunk.own + chunk.fixed);
            if (IS_BURST && chunk.turn < FULL_TURNS && chunk.turn % 2 == 0)
                __syncwarp();
        });
    }

    template <class Visit> DEVICE void for_pieces(int turn, Visit visit) const {
#pragma unroll
        for (int i = 0; i < MIN(PIECE_BATCH, PIECE_TURNS); i++) {
            const auto piece = window.piece((turn + i + 1) * MOVERS - 1 - mover());
            if (piece.exists)
                visit(i, piece, window.first + piece.in_operand);
        }
    }

    DEVICE void read_old_chunks(int turn) {
        for_whole_chunks(turn, [&](int i, Chunk, const Stored *c) {
            old_chunks[i] = *(const Vector<Stored, CHUNK> *)c;
        });
    }

    DEVICE void read_old_pieces(int turn) {
        for_pieces(turn, [&](int i, Piece, const Stored *c) {
            old_pieces[i] = *(const Vector<Stored, ALIGN> *)c;
        });
    }

    // Brings the old C to the L2 and the bias to shared memory, while A and B are on their way. The
    // window starts at `column`.
    DEVICE void prepare(const Shape &shape, int column) const {
        // A prefetch takes a whole cache line, of which a short row would waste much.
        constexpr bool HAS_SHORT_ROWS =
            SIZE_N * sizeof(Stored) <= 64 && C_LD * sizeof(Stored) >= 128;
        if constexpr (ADDS_OLD && !HAS_SHORT_ROWS) {
#pragma unroll
            for (int turn = 0; turn < TURNS; turn += BATCH)
                for_whole_chunks(turn, [](int, Chunk chunk, const Stored *c) {
                    if ((uint64_t)c % 128 == 0 || chunk.first > -CHUNK) // the first in a cache line
                        prefetch_line(c);
                });
#pragma unroll 1
            for (int turn = 0; turn < PIECE_TURNS; turn += PIECE_BATCH)
                for_pieces(turn, [](int, Piece, const Stored *c) { prefetch_line(c); });
        }
        for (int i = threadIdx.x; ADDS_BIAS && i < window.run; i += THREADS)
            shared_at<Out>(BIAS_AT)[i] = bias_of(shape, column + i);
    }

    // Reads the first batch of the old C, while the block's workers wait for each other.
    DEVICE void read_old() {
        if constexpr (ADDS_OLD) {
            read_old_chunks(0);
            read_old_pieces(0);
        }
    }

    DEVICE void store(const Shape &shape) {
        const Staged *staged = shared_at<Staged>(STAGED_AT);
#pragma unroll
        for (int turn = 0; turn < TURNS; turn += BATCH) {
            if (ADDS_OLD && turn > 0)
                read_old_chunks(turn);
            for_whole_chunks<true>(turn, [&](int i, Chunk chunk, Stored *c) {
                store_piece(shape, chunk.in_buffer.in(staged), -chunk.first, old_chunks[i], c);
            });
        }
#pragma unroll 1
        for (int turn = 0; turn < PIECE_TURNS; turn += PIECE_BATCH) {
            if (ADDS_OLD && turn > 0)
                read_old_pieces(turn);
            for_pieces(turn, [&](int i, Piece piece, Stored *c) {
                store_piece(shape, staged + piece.in_buffer, piece.column, old_pieces[i], c);
            });
        }
    }
};
