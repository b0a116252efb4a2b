// A window is the part of a matrix that a block holds in shared memory: some of its lines (rows as
// stored), and a run of each.
//
// Every element keeps its place within a 16-byte chunk: the window starts `shift` elements into its
// buffer, and its pitch equals the matrix's modulo a chunk. So a window moves in whole, aligned
// chunks however its lines are aligned, and misalignment is paid for in shared memory alone.
#pragma once

#include "kernels/mma_ptx.cuh"

constexpr int EXTENT_M = MIN(TILE_M, SIZE_M), EXTENT_N = MIN(TILE_N, SIZE_N);
constexpr int DEPTH = MIN(TILE_K, SIZE_K);

// How much of a tile that begins at `start` lies within its side.
template <int SIZE, int TILE> DEVICE int within(int start) {
    return TILE >= SIZE || SIZE % TILE == 0 ? MIN(TILE, SIZE) : MIN(TILE, SIZE - start);
}

template <bool FIRST, class A, class B> struct Either { using Type = A; };
template <class A, class B> struct Either<false, A, B> { using Type = B; };

struct Chunk {
    int turn;      // which of the thread's chunks it is
    int in_buffer; // where it starts in shared memory
    // And in global memory, from the window's first element: a thread's part, and a constant.
    int64_t own, fixed;
    int first, end; // the window's elements are those in [first, end), which may reach beyond it

    template <class T> DEVICE T *in_matrix(T *window) const {
        return window + own + fixed;
    }
};

// LINES counts one item's. Every line of every window starts on a multiple of ALIGN elements.
// Against bank conflicts, a SWIZZLE above 0 permutes the chunks of an aligned line: copies into
// padded lines are slower.
template <class T, int LINES, int RUN, int MATRIX_PITCH, int PITCH, int ALIGN, int SWIZZLE = 0>
struct Window {
    static constexpr int CHUNK = 16 / sizeof(T);
    // Whole lines with no padding move as one long line.
    static constexpr bool FLAT = PITCH == RUN && RUN == MATRIX_PITCH && !SWIZZLE;
    static constexpr int SPAN = MIN(PITCH & -PITCH, 8 * CHUNK); // what a swizzle permutes
    // Loads from the L2 are half as fast again if elements keep their place in a 32-byte sector.
    static constexpr int GRAIN =
        SWIZZLE || (PITCH - MATRIX_PITCH) % (2 * CHUNK) ? CHUNK : 2 * CHUNK;
    static constexpr int PER_LINE =
        CEIL_DIV((FLAT ? ITEMS * LINES * RUN : RUN) + CHUNK - ALIGN, CHUNK);
    using Offset =
        typename Either<((int64_t)ITEMS * LINES * MATRIX_PITCH < 1 << 30), int, int64_t>::Type;
    static_assert((PITCH - MATRIX_PITCH) % CHUNK == 0, "elements must keep their place in a chunk");
    static_assert(FLAT || PITCH >= PER_LINE * CHUNK, "lines must not share a chunk");

    template <int SHARERS>
    static constexpr int MOST_TURNS = (FLAT ? 1 : ITEMS * LINES) * PER_LINE / SHARERS + 2;

    int64_t origin; // the index of its first element in the batch
    int lines, run; // the part that lies within the batch
    int shift = origin & (GRAIN - ALIGN);

    // The offset of an element, from a thread's own line and column and two constants. Threads
    // share as much of the arithmetic as the constants allow.
    static DEVICE int offset(int line, int column, int further, int along) {
        if constexpr (SWIZZLE == 0) {
            return line * PITCH + column + (further * PITCH + along);
        } else {
            const int key =
                (2 * (line + further % (2 << SWIZZLE)) >> (SWIZZLE - 1)) * CHUNK & (SPAN - 1);
            return line * PITCH + ((column + (along & (SPAN - 1))) ^ key) +
                   (further * PITCH + (along & -SPAN));
        }
    }

    // Deals out to SHARERS threads the WIDTH chunks from FIRST of every line.
    template <int SHARERS, int FIRST, int WIDTH, class Visit>
    DEVICE void deal(unsigned sharer, Visit visit) const {
        constexpr int COUNT = (FLAT ? 1 : ITEMS * LINES) * WIDTH;
        constexpr int FIRST_TURN = CEIL_DIV(ITEMS * LINES * FIRST, SHARERS);
        // Where a thread's chunks lie at fixed distances, all but one address are constants.
        constexpr bool REGULAR = FLAT || SHARERS % WIDTH == 0 || WIDTH % SHARERS == 0;
#pragma unroll
        for (unsigned turn = 0; turn < COUNT; turn += SHARERS) {
            if (turn + SHARERS > COUNT && turn + sharer >= COUNT)
                break;
            const unsigned own = REGULAR ? sharer : turn + sharer, fixed = REGULAR ? turn : 0;
            const int line = FLAT ? 0 : own / WIDTH, further = fixed / WIDTH;
            const int start = shift + line * PITCH;
            const int lead = ALIGN == CHUNK ? 0 : (start + further * PITCH % CHUNK) & (CHUNK - 1);
            const int column = (FLAT ? own : own % WIDTH) * CHUNK - lead;
            const int along = (FIRST + fixed % WIDTH) * CHUNK;
            const int length = FLAT ? lines * RUN : line < lines - further ? run : -CHUNK;
            visit(Chunk{
                FIRST_TURN + (int)turn / SHARERS, shift + offset(line, column, further, along),
                (Offset)line * MATRIX_PITCH + column, (int64_t)further * MATRIX_PITCH + along,
                -column - along, length - column - along});
        }
    }

    template <int SHARERS, class Visit>
    DEVICE void for_each_chunk(unsigned sharer, Visit visit) const {
        // Misalignment adds one chunk to a line that is otherwise a round number of them.
        constexpr int ROUND = PER_LINE - 1;
        if constexpr (!FLAT && ALIGN < CHUNK && ROUND >= 4 && !(ROUND & (ROUND - 1))) {
            deal<SHARERS, 0, ROUND>(sharer, visit);
            deal<SHARERS, ROUND, 1>(SHARERS - 1 - sharer, visit);
        } else {
            deal<SHARERS, 0, PER_LINE>(sharer, visit);
        }
    }

    // What lies in the chunks that a line only partly fills, in pieces of ALIGN elements. Those of
    // one end go to neighbouring threads, so that they reach memory together.
    template <int SHARERS, class Visit>
    DEVICE void for_each_end_piece(unsigned sharer, Visit visit) const {
        constexpr int PER_END = CHUNK / ALIGN, PIECES = ALIGN == CHUNK ? 0 : 2 * PER_END;
        const int count = (FLAT ? 1 : lines) * PIECES, length = FLAT ? lines * RUN : run;
#pragma unroll 4
        for (int index = SHARERS - 1 - sharer; index < count; index += SHARERS) {
            const int line = index / (2U * PER_END), start = shift + line * PITCH;
            const int lead = start & (CHUNK - 1), last = (lead + length) & -CHUNK;
            const bool is_last = index & PER_END;
            const int column = is_last * last + (index & (PER_END - 1)) * ALIGN - lead;
            if (column >= 0 && column < length && (is_last || (lead > 0 && last > 0)))
                visit(start + column, (int64_t)line * MATRIX_PITCH + column);
        }
    }
};

// The window of A or of B. Both are indexed by `side`, a row of A or a column of B, and by k.
template <int SIZE, int TILE, bool IS_K_MAJOR, int SHARED_PITCH, int ALIGNMENT, int SWIZZLE>
struct Operand {
    static constexpr bool K_MAJOR = IS_K_MAJOR;
    static constexpr int EXTENT = MIN(TILE, SIZE), PITCH = SHARED_PITCH, ALIGN = ALIGNMENT;
    static constexpr int LINES = K_MAJOR ? EXTENT : DEPTH;
    using Part =
        Window<In, LINES, K_MAJOR ? DEPTH : EXTENT, K_MAJOR ? SIZE_K : SIZE, PITCH, ALIGN, SWIZZLE>;

    static constexpr int64_t STEP = K_MAJOR ? TILE_K : (int64_t)TILE_K * SIZE; // to the next window

    // The first window along K.
    static DEVICE Part window(int64_t item, int items, int side) {
        const int sides = within<SIZE, TILE>(side);
        return {item * SIZE * SIZE_K + (K_MAJOR ? (int64_t)side * SIZE_K : side),
                items * (K_MAJOR ? sides : DEPTH), K_MAJOR ? DEPTH : sides};
    }

    // A later one. A step is a whole number of chunks, so the shift stays.
    static DEVICE Part window(Part first, int step) {
        first.origin += step * STEP;
        (K_MAJOR ? first.run : first.lines) = within<SIZE_K, TILE_K>(step * TILE_K);
        return first;
    }

    // What lies beyond the matrix becomes zeros.
    static DEVICE void start_loading(In *buffer, const In *matrix, const Part &part) {
        part.template for_each_chunk<THREADS>(threadIdx.x, [&](Chunk chunk) {
            const int count = ALIGN == Part::CHUNK ? (chunk.end > 0 ? ALIGN : 0)
                                                   : MAX(MIN(chunk.end, Part::CHUNK), 0);
            copy_async<16>(buffer + chunk.in_buffer, chunk.in_matrix(matrix + part.origin),
                           count * sizeof(In));
        });
    }

    // Brings `steps` windows into the L2. That is coherent, so this is right even while an earlier
    // kernel is writing the matrix.
    static DEVICE void prefetch(const In *matrix, Part part, int k, int steps) {
#if __CUDA_ARCH__ >= 900
        if (SIZE_K > TILE_K)
            (K_MAJOR ? part.run : part.lines) = MIN(steps * TILE_K, SIZE_K - k);
        constexpr int MATRIX_PITCH = K_MAJOR ? SIZE_K : SIZE;
        constexpr bool WHOLE = (K_MAJOR ? DEPTH : EXTENT) == MATRIX_PITCH;
        const int lines = WHOLE ? 1 : part.lines,
                  run = WHOLE ? part.lines * MATRIX_PITCH : part.run;
        constexpr int PIECE = 128 / sizeof(In);
        const int pieces = CEIL_DIV(run, PIECE) + (ALIGN < Part::CHUNK);
#pragma unroll 1
        for (unsigned i = threadIdx.x; i < lines * pieces; i += THREADS) {
            const int line = WHOLE ? 0 : i / pieces,
                      column = MIN((int)(i - line * pieces) * PIECE, run - 1);
            asm volatile("prefetch.global.L2 [%0];" ::"l"(matrix + part.origin +
                                                          (int64_t)line * MATRIX_PITCH + column));
        }
#endif
    }

    const In *buffer;
    int shift, item, first_k;

    // Where a thread's load of WIDTH sides lies: at its own `side` and `k`, moved by two constants.
    // Its `side` is at most LAST_SIDE. Where a tile overhangs the window, it rereads the last
    // sides, and those sums are dropped.
    template <int LAST_SIDE, int WIDTH = 1>
    DEVICE int offset(int side, int k, int more_sides, int more_k) const {
        const int room = EXTENT - WIDTH - more_sides;
        if (LAST_SIDE > room)
            side = MIN(side, room);
        k += first_k;
        return shift + (K_MAJOR ? Part::offset(item * LINES + side, k, more_sides, more_k)
                                : Part::offset(item * LINES + k, side, more_k, more_sides));
    }
};

using OperandA = Operand<SIZE_M, TILE_M, !A_TRANSPOSED, A_PITCH, A_ALIGN, A_SWIZZLE>;
using OperandB = Operand<SIZE_N, TILE_N, B_TRANSPOSED, B_PITCH, B_ALIGN, B_SWIZZLE>;
