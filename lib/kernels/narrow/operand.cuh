// The windows of A and B: how a block loads them, and where a worker finds its elements in them.
// Both are indexed by `side`, a row of A or a column of B, and by k.
#pragma once

#include "lib/kernels/narrow/window.cuh"

// Makes the compiler keep a value. Otherwise it saves the register, and works the value out again
// in every turn of a loop.
template <class T> DEVICE T kept(T value) {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof value == 8)
        asm("" : "+l"(value));
    else
        asm("" : "+r"(value));
#endif
    return value;
}

template <int SIZE, int TILE, bool IS_K_MAJOR, int PITCH, int ALIGNMENT, int SWIZZLE>
struct Operand {
    static constexpr bool K_MAJOR = IS_K_MAJOR;
    static constexpr int EXTENT = MIN(TILE, SIZE), ALIGN = ALIGNMENT, CHUNK = 16 / sizeof(In);
    static constexpr int LINES = K_MAJOR ? EXTENT : DEPTH, RUN = K_MAJOR ? DEPTH : EXTENT;
    static constexpr int MATRIX_PITCH = K_MAJOR ? SIZE_K : SIZE;
    using Part = Window<In, LINES, RUN, MATRIX_PITCH, PITCH, ALIGN, SWIZZLE>;

    // The first window along K.
    static DEVICE Part window(int64_t item, int items, int side) {
        const int sides = within<SIZE, TILE>(side);
        return {item * SIZE * SIZE_K + (K_MAJOR ? (int64_t)side * SIZE_K : side),
                items * (K_MAJOR ? sides : DEPTH), K_MAJOR ? DEPTH : sides};
    }

    const In *buffer;
    int shift, item, first_k;

    // Where a thread's load of WIDTH sides lies: at its own `side` and `k`, moved by two constants.
    // Its `side` is at most LAST_SIDE. Where a tile overhangs the window, it rereads the last
    // sides, and those sums are dropped.
    template <int LAST_SIDE, int WIDTH = 1>
    DEVICE Place place(int side, int k, int more_sides, int more_k) const {
        const int room = EXTENT - WIDTH - more_sides;
        if (LAST_SIDE > room)
            side = MIN(side, room);
        k += first_k;
        const Place at = K_MAJOR ? Part::place(item * LINES + side, k, more_sides, more_k)
                                 : Part::place(item * LINES + k, side, more_k, more_sides);
        return {kept(shift + at.own), at.fixed};
    }
};

using OperandA = Operand<SIZE_M, TILE_M, !A_TRANSPOSED, A_PITCH, A_ALIGN, A_SWIZZLE>;
using OperandB = Operand<SIZE_N, TILE_N, B_TRANSPOSED, B_PITCH, B_ALIGN, B_SWIZZLE>;

// A thread's share of loading one operand's windows. They lie whole chunks apart along K, so it
// works out its addresses once. What lies beyond the matrix becomes zeros.
template <class Side> struct Loader {
    using Part = typename Side::Part;
    static constexpr int CHUNK = Side::CHUNK, TURNS = Part::template MOST_TURNS<THREADS>;
    static constexpr bool IS_ALIGNED = Side::ALIGN == CHUNK, IS_ONE_STEP = SIZE_K <= TILE_K;

    const In *first; // element of the first window
    Part part;
    int to[TURNS], bytes[TURNS];
    typename Part::Offset from[TURNS];

    static DEVICE int bytes_of(Chunk chunk) {
        return IS_ALIGNED ? (chunk.end > 0) * 16 : MAX(MIN(chunk.end, CHUNK), 0) * (int)sizeof(In);
    }

    DEVICE Loader(const In *matrix, Part window)
        : first(kept(matrix + window.origin)), part(window) {
        part.template for_each_chunk<THREADS>(threadIdx.x, [&](Chunk chunk) {
            to[chunk.turn] = kept(chunk.in_buffer.own);
            from[chunk.turn] = kept((typename Part::Offset)chunk.own);
            bytes[chunk.turn] = bytes_of(chunk);
        });
    }

    DEVICE const In *at(int k) const {
        return first + (Side::K_MAJOR ? k : (int64_t)k * Side::MATRIX_PITCH);
    }

    DEVICE Part cut_to(int depth) const {
        Part cut = part;
        if (!IS_ONE_STEP)
            (Side::K_MAJOR ? cut.run : cut.lines) = depth;
        return cut;
    }

    DEVICE void start(In *buffer, int k) const {
        const In *window = at(k);
        // Whole chunks take fewer instructions, and before the end of K they stay in the matrix.
        const bool is_inner = IS_ALIGNED
                                  ? IS_ONE_STEP || SIZE_K % TILE_K == 0 || k <= SIZE_K - TILE_K
                                  : !IS_ONE_STEP && k <= SIZE_K - TILE_K - CHUNK;
        if (is_inner)
            part.template for_each_chunk<THREADS>(threadIdx.x, [&](Chunk chunk) {
                copy_async_or_zero<16>(buffer + to[chunk.turn] + chunk.in_buffer.fixed,
                                       window + from[chunk.turn] + chunk.fixed,
                                       bytes[chunk.turn] > 0);
            });
        else
            cut_to(MIN(TILE_K, SIZE_K - k))
                .template for_each_chunk<THREADS>(threadIdx.x, [&](Chunk chunk) {
                    copy_async<16>(buffer + to[chunk.turn] + chunk.in_buffer.fixed,
                                   window + from[chunk.turn] + chunk.fixed, bytes_of(chunk));
                });
    }

    // Brings `steps` windows into the L2. That is coherent, so this is right even while an earlier
    // kernel is writing the matrix.
    DEVICE void prefetch(int k, int steps) const {
#if __CUDA_ARCH__ >= 900
        constexpr bool WHOLE = Side::RUN == Side::MATRIX_PITCH;
        constexpr int PIECE = 128 / sizeof(In);
        const Part cut = cut_to(MIN(steps * TILE_K, SIZE_K - k));
        const int lines = WHOLE ? 1 : cut.lines, run = WHOLE ? cut.lines * Side::RUN : cut.run;
        const int pieces = CEIL_DIV(run, PIECE) + !IS_ALIGNED;
#pragma unroll 1
        for (unsigned i = threadIdx.x; i < lines * pieces; i += THREADS) {
            const int line = WHOLE ? 0 : i / pieces, column = (i - line * pieces) * PIECE;
            const In *piece = at(k) + (int64_t)line * Side::MATRIX_PITCH + MIN(column, run - 1);
            asm volatile("prefetch.global.L2 [%0];" ::"l"(piece));
        }
#endif
    }
};
