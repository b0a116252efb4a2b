// A window is the part of a matrix that a block holds in shared memory: some of its lines (rows as
// stored), and a run of each.
//
// Every element keeps its place within a 16-byte chunk: the window starts `shift` elements into its
// buffer, and its pitch equals the matrix's modulo a chunk. So a window moves in whole, aligned
// chunks however its lines are aligned, and misalignment is paid for in shared memory alone.
#pragma once

#include "lib/kernels/mma_ptx.cuh"

constexpr int EXTENT_M = MIN(TILE_M, SIZE_M), EXTENT_N = MIN(TILE_N, SIZE_N);
constexpr int DEPTH = MIN(TILE_K, SIZE_K);

// How much of a tile that begins at `start` lies within its side.
template <int SIZE, int TILE> DEVICE int within(int start) {
    return TILE >= SIZE || SIZE % TILE == 0 ? MIN(TILE, SIZE) : MIN(TILE, SIZE - start);
}

template <bool FIRST, class A, class B> struct Either { using Type = A; };
template <class A, class B> struct Either<false, A, B> { using Type = B; };

// An offset in shared memory: a thread's own part, and a constant that goes into the instruction.
struct Place {
    int own, fixed;

    template <class T> DEVICE T *in(T *buffer) const {
        return buffer + own + fixed;
    }
};

struct Chunk {
    int turn; // which of the thread's chunks it is
    Place in_buffer;
    int64_t own, fixed; // the same in global memory, from the window's first element
    int first, end; // the window's elements are those in [first, end), which may reach beyond it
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
        typename Either<((int64_t)ITEMS * LINES * MATRIX_PITCH < 1 << 27), int, int64_t>::Type;
    static_assert((PITCH - MATRIX_PITCH) % CHUNK == 0, "elements must keep their place in a chunk");
    static_assert(FLAT || PITCH >= PER_LINE * CHUNK, "lines must not share a chunk");

    template <int SHARERS>
    static constexpr int MOST_TURNS = (FLAT ? 1 : ITEMS * LINES) * PER_LINE / SHARERS + 2;

    int64_t origin; // the index of its first element in the batch
    int lines, run; // the part that lies within the batch
    int shift = origin & (GRAIN - ALIGN);

    // The place of an element, from a thread's own line and column and two constants. Threads
    // share as much of the arithmetic as the constants allow.
    static DEVICE Place place(int line, int column, int further, int along) {
        if constexpr (SWIZZLE == 0) {
            return {line * PITCH + column, further * PITCH + along};
        } else {
            const int key =
                (2 * (line + further % (2 << SWIZZLE)) >> (SWIZZLE - 1)) * CHUNK & (SPAN - 1);
            return {line * PITCH + ((column + (along & (SPAN - 1))) ^ key),
                    further * PITCH + (along & -SPAN)};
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
            const Place at = place(line, column, further, along);
            visit(Chunk{FIRST_TURN + (int)turn / SHARERS,
                        {shift + at.own, at.fixed},
                        (Offset)line * MATRIX_PITCH + column,
                        (int64_t)further * MATRIX_PITCH + along,
                        -column - along,
                        length - column - along});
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
        for (int turn = 0; turn < (FLAT ? 1 : ITEMS * LINES) * PIECES; turn += SHARERS) {
            const int index = turn + SHARERS - 1 - sharer;
            const int line = index / (2U * PER_END), start = shift + line * PITCH;
            const int lead = start & (CHUNK - 1), last = (lead + length) & -CHUNK;
            const bool is_last = index & PER_END;
            const int column = is_last * last + (index & (PER_END - 1)) * ALIGN - lead;
            if (index < count && column >= 0 && column < length &&
                (is_last || (lead > 0 && last > 0)))
                visit(start + column, (int64_t)line * MATRIX_PITCH + column);
        }
    }
};
