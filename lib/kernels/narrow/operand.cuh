// The windows of A and B: how a block loads them, and where a worker finds its elements in them.
// Both are indexed by `side`, a row of A or a column of B, and by k.
#pragma once

#include "lib/kernels/edge_chunk.cuh"
#include "lib/kernels/narrow/window.cuh"

template <int SIZE, int TILE, bool IS_K_MAJOR, bool IS_CONJUGATED, int64_t LD, int64_t STRIDE,
          int BASE_ALIGN, int PITCH, int SWIZZLE>
struct Operand {
    static constexpr bool K_MAJOR = IS_K_MAJOR, CONJUGATED = IS_CONJUGATED;
    static constexpr int EXTENT = MIN(TILE, SIZE);
    static constexpr int64_t ITEM_SPAN =
        K_MAJOR ? (SIZE - 1) * LD + SIZE_K : (SIZE_K - 1) * LD + SIZE;

    RULE Stream stream() {
        return {sizeof(In), K_MAJOR ? SIZE_K : SIZE, LD, STRIDE, BASE_ALIGN, false};
    }
    RULE WindowLayout layout() {
        const int lines = K_MAJOR ? EXTENT : DEPTH, run = K_MAJOR ? DEPTH : EXTENT;
        return window_with(stream(), window_over(stream(), HALVES, ITEMS, lines, run), PITCH,
                           SWIZZLE);
    }

    // The first window along K.
    static DEVICE auto window(const In *operand, int64_t item, int items, int side) {
        const int sides = within<SIZE, TILE>(side);
        return Window<const In, Operand>::at(operand, item, K_MAJOR ? side : 0, K_MAJOR ? 0 : side,
                                             items, K_MAJOR ? sides : DEPTH,
                                             K_MAJOR ? DEPTH : sides);
    }

    const In *buffer;
    int shift, item, first_k;

    // Where a thread's load of WIDTH sides lies: at its own `side` and `k`, moved by two constants.
    // Its `side` is at most LAST_SIDE. Where a tile overhangs the window, it rereads the last
    // sides, and those sums are dropped.
    template <int LAST_SIDE, int WIDTH = 1>
    DEVICE KeptPlace place(int side, int k, int more_sides, int more_k) const {
        using Part = Window<const In, Operand>;
        const int room = EXTENT - WIDTH - more_sides;
        if (LAST_SIDE > room)
            side = MIN(side, room);
        k += first_k;
        const int line = Part::HELD_ITEMS > 1 ? item * Part::LINES : 0;
        const Place at = K_MAJOR ? Part::place(line + side, k, more_sides, more_k)
                                 : Part::place(line + k, side, more_k, more_sides);
        return keep_place<In>(shift + at.own + item * Part::SKEW, at.fixed);
    }
};

using OperandA = Operand<SIZE_M, TILE_M, !A_TRANSPOSED, A_CONJUGATED, A_LD, A_STRIDE, A_BASE_ALIGN,
                         A_PITCH, A_SWIZZLE>;
using OperandB = Operand<SIZE_N, TILE_N, B_TRANSPOSED, B_CONJUGATED, B_LD, B_STRIDE, B_BASE_ALIGN,
                         B_PITCH, B_SWIZZLE>;
using WindowA = Window<const In, OperandA>;
using WindowB = Window<const In, OperandB>;

// A thread's share of loading one operand's windows. They lie whole chunks apart along K, so it
// works out its addresses once. What lies beyond the end of K becomes zeros. A chunk may bring
// along what lies beside a line, which no worker adds to a sum that is kept.
template <class Side> struct Loader {
    using Part = Window<const In, Side>;
    static constexpr int CHUNK = Part::CHUNK, TURNS = Part::template MOST_TURNS<THREADS>;
    static constexpr bool IS_ONE_STEP = SIZE_K <= TILE_K;

    const In *operand, *operand_end;
    Part part;
    int to[TURNS], bytes[TURNS];
    typename Part::Offset from[TURNS];

    static DEVICE int bytes_of(Chunk chunk) {
        return Part::IS_IN_CHUNKS ? (chunk.end > 0) * 16
                                  : MAX(MIN(chunk.end, CHUNK), 0) * (int)sizeof(In);
    }

    DEVICE Loader(const In *operand, int batch, int64_t item, int items, int side)
        : operand(operand), operand_end(operand + (batch - 1) * Part::STRIDE + Side::ITEM_SPAN),
          part(Side::window(operand, item, items, side)) {
        part.template for_each_chunk<THREADS>(threadIdx.x, [&](Chunk chunk) {
            to[chunk.turn] = keep_place<In>(chunk.in_buffer.own, 0).own;
            from[chunk.turn] = kept((typename Part::Offset)chunk.own);
            bytes[chunk.turn] = bytes_of(chunk);
        });
    }

    DEVICE const In *at(int k) const {
        return part.first + (Side::K_MAJOR ? k : k * Part::LD);
    }

    DEVICE In *target(In *buffer, Chunk chunk) const {
        return KeptPlace{to[chunk.turn], 0}.in(buffer) + chunk.in_buffer.fixed;
    }

    DEVICE Part cut_to(int depth) const {
        Part cut = part;
        if (!IS_ONE_STEP)
            (Side::K_MAJOR ? cut.run : cut.lines) = depth;
        return cut;
    }

    // Whether a window may have a chunk that the operand's first or last element only partly fills.
    DEVICE bool is_at_start(const In *window) const {
        return Part::BASE_ALIGN < CHUNK && window - operand < CHUNK;
    }
    DEVICE bool is_at_end(const In *window, const Part &cut) const {
        return !Part::IS_IN_CHUNKS && (uint64_t)operand_end % 16 &&
               operand_end - window < cut.span() + CHUNK;
    }

    DEVICE void start(In *buffer, int k) const {
        const In *window = at(k);
        const Part cut = cut_to(MIN(TILE_K, SIZE_K - k));
        const auto source = [&](Chunk chunk) { return window + from[chunk.turn] + chunk.fixed; };
        // Whole chunks take fewer instructions, and before the end of K they stay in the operand.
        const bool is_inner = Part::IS_IN_CHUNKS
                                  ? IS_ONE_STEP || SIZE_K % TILE_K == 0 || k <= SIZE_K - TILE_K
                                  : !IS_ONE_STEP && k <= SIZE_K - TILE_K - CHUNK;
        if (is_at_start(window) || (!is_inner && is_at_end(window, cut)))
            cut.template for_each_chunk<THREADS>(threadIdx.x, [&](Chunk chunk) {
                copy_chunk_within(target(buffer, chunk), source(chunk), bytes_of(chunk), operand,
                                  operand_end);
            });
        else if (is_inner)
            part.template for_each_chunk<THREADS>(threadIdx.x, [&](Chunk chunk) {
                copy_async_or_zero<16>(target(buffer, chunk), source(chunk), bytes[chunk.turn] > 0);
            });
        else
            cut.template for_each_chunk<THREADS>(threadIdx.x, [&](Chunk chunk) {
                copy_async<16>(target(buffer, chunk), source(chunk), bytes_of(chunk));
            });
    }

    // Brings `steps` windows into the L2 while the previous kernel still runs.
    DEVICE void prefetch(int k, int steps) const {
#if __CUDA_ARCH__ >= 900
        constexpr bool IS_UNBROKEN =
            Part::SEGMENT == SEGMENT_WINDOW || (Part::RUN == Part::LD && Part::GAP == 0);
        constexpr int PIECE = 128 / sizeof(In);
        const Part cut = cut_to(MIN(steps * TILE_K, SIZE_K - k));
        const int count = IS_UNBROKEN ? 1 : cut.segments();
        const int run = IS_UNBROKEN ? cut.span() : cut.length();
        const int pieces = CEIL_DIV(run, PIECE) + (Part::ALIGN < CHUNK);
#pragma unroll 1
        for (unsigned i = threadIdx.x; i < count * pieces; i += THREADS) {
            const int segment = IS_UNBROKEN ? 0 : i / pieces;
            const int column = MIN((int)(i - segment * pieces) * PIECE, run - 1);
            prefetch_line(at(k) + Part::template start_in_operand<int64_t>(segment) + column);
        }
#endif
    }
};
