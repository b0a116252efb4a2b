// A block's window on an operand (layout.h), and how its threads share the moving of it.
#pragma once

#include "lib/kernels/mma_ptx.cuh"
#include "lib/kernels/narrow/layout.h"

constexpr int EXTENT_M = MIN(TILE_M, SIZE_M), EXTENT_N = MIN(TILE_N, SIZE_N);
constexpr int DEPTH = MIN(TILE_K, SIZE_K);

// How much of a tile that begins at `start` lies within its side.
template <int SIZE, int TILE> DEVICE int within(int start) {
    return TILE >= SIZE || SIZE % TILE == 0 ? MIN(TILE, SIZE) : MIN(TILE, SIZE - start);
}

template <bool FIRST, class A, class B> struct Either { using Type = A; };
template <class A, class B> struct Either<false, A, B> { using Type = B; };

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

// The same for a pointer to global memory. A load through one that might point to shared memory
// would wait for every store before it.
template <class T> DEVICE T *kept_global(T *pointer) {
#ifdef __CUDA_ARCH__
    pointer = (T *)__cvta_global_to_generic(kept(__cvta_generic_to_global(pointer)));
#endif
    return pointer;
}

// An offset in shared memory: a thread's own part, and a constant that goes into the instruction.
struct Place {
    int own, fixed;

    template <class T> DEVICE T *in(T *buffer) const {
        return buffer + own + fixed;
    }
};

// The same in bytes, with the thread's own part kept. Were that kept in elements, each access would
// add the constant to it, and then scale the sum.
struct KeptPlace {
    int own, fixed;

    template <class T> DEVICE T *in(T *buffer) const {
        uint8_t *start = (uint8_t *)buffer + own;
#ifdef __CUDA_ARCH__
        // Otherwise the constant joins the buffer's offset, which leaves an add for each access.
        start =
            (uint8_t *)__cvta_shared_to_generic(kept((uint32_t)__cvta_generic_to_shared(start)));
#endif
        return (T *)(start + fixed);
    }
};

template <class T> DEVICE KeptPlace keep_place(int own, int fixed) {
    return {kept(own * (int)sizeof(T)), fixed * (int)sizeof(T)};
}

struct Chunk {
    int turn; // which of the thread's chunks it is
    Place in_buffer;
    int64_t own, fixed; // the same in global memory, from the window's first element
    int first, end; // the window's elements are those in [first, end), which may reach beyond it
};

// `Rules` gives the operand's stream() and the window's layout().
template <class T, class Rules> struct Window {
    static constexpr int64_t LD = Rules::stream().ld, STRIDE = Rules::stream().stride;
    static constexpr int BASE_ALIGN = Rules::stream().base_align;
    static constexpr int CHUNK = Rules::layout().chunk, ALIGN = Rules::layout().align;
    static constexpr int GRAIN = Rules::layout().grain, SPACE = Rules::layout().space;
    static constexpr int HELD_ITEMS = Rules::layout().items, LINES = Rules::layout().lines;
    static constexpr int RUN = Rules::layout().run, SWIZZLE = Rules::layout().swizzle;
    static constexpr int PITCH = Rules::layout().pitch, ITEM_PITCH = Rules::layout().item_pitch;
    static constexpr Segment SEGMENT = Rules::layout().segment;
    static constexpr int SEGMENTS = Rules::layout().segments;
    static constexpr int CHUNKS = Rules::layout().segment_chunks;
    static constexpr int PIECES = Rules::layout().segment_pieces;
    static constexpr bool IS_IN_CHUNKS = Rules::layout().is_in_chunks;
    static_assert((PITCH - LD) % CHUNK == 0, "elements must keep their place in a chunk");
    static_assert(SEGMENT != SEGMENT_LINE || PITCH >= CHUNKS * CHUNK, "lines share no chunk");

    // How far an item starts from where a further line of the last would: here, and in the operand.
    static constexpr int SKEW = HELD_ITEMS > 1 ? ITEM_PITCH - LINES *PITCH : 0;
    static constexpr int64_t GAP = HELD_ITEMS > 1 ? STRIDE - LINES *LD : 0;
    using Offset =
        typename Either<((HELD_ITEMS - 1) * STRIDE + LINES * LD < 1 << 27), int, int64_t>::Type;

    template <int MOVERS> static constexpr int MOST_TURNS = SEGMENTS *CHUNKS / MOVERS + 2;

    T *first;              // its first element in global memory
    int items, lines, run; // the part that lies within the operand
    int shift;             // of the first element from the start of the buffer

    static DEVICE Window at(T *operand, int64_t item, int line, int column, int items, int lines,
                            int run) {
        const int64_t origin = item * STRIDE + line * LD + column;
        const int base = (uint64_t)operand / sizeof(T) & MAX(GRAIN - BASE_ALIGN, 0);
        return {kept_global(operand + origin), HELD_ITEMS > 1 ? items : 1, lines, run,
                (int)((origin + base) & (GRAIN - ALIGN))};
    }

    // The place of an element, from a thread's own line and column and two constants. Threads
    // share as much of the arithmetic as the constants allow.
    static DEVICE Place place(int line, int column, int further, int along) {
        if constexpr (SWIZZLE == 0) {
            return {line * PITCH + column, further * PITCH + along};
        } else {
            constexpr int SPAN = swizzle_span(PITCH, CHUNK);
            const int key = swizzle_key(line + further % (2 << SWIZZLE), SWIZZLE, CHUNK, SPAN);
            return {line * PITCH + ((column + (along & (SPAN - 1))) ^ key),
                    further * PITCH + (along & -SPAN)};
        }
    }

    // A segment's first line, counting through the items, and its item.
    static DEVICE int line_of(unsigned segment) {
        return SEGMENT == SEGMENT_ITEM ? segment * LINES : segment;
    }
    static DEVICE int item_of(unsigned segment) {
        return SEGMENT == SEGMENT_ITEM ? segment : segment / LINES;
    }

    // Where a segment starts, from the window's first element.
    static DEVICE int start_in_buffer(unsigned segment) {
        return line_of(segment) * PITCH + item_of(segment) * SKEW;
    }
    template <class Index> static DEVICE Index start_in_operand(unsigned segment) {
        return line_of(segment) * (Index)LD + item_of(segment) * (Index)GAP;
    }

    // From its first element to its last.
    DEVICE int64_t span() const {
        return (items - 1) * STRIDE + (lines - 1) * LD + run;
    }

    // How many segments lie within the operand, and how much of each.
    DEVICE int segments() const {
        return SEGMENT == SEGMENT_LINE ? items * lines : SEGMENT == SEGMENT_ITEM ? items : 1;
    }
    DEVICE int length() const {
        if (SEGMENT == SEGMENT_LINE)
            return run;
        return (SEGMENT == SEGMENT_WINDOW) * (items - 1) * ITEM_PITCH + (lines - 1) * PITCH + RUN;
    }

    // Deals out to MOVERS threads the WIDTH chunks from FIRST of every segment.
    template <int MOVERS, int FIRST, int WIDTH, class Visit>
    DEVICE void deal(unsigned mover, Visit visit) const {
        constexpr int COUNT = SEGMENTS * WIDTH, FIRST_TURN = CEIL_DIV(SEGMENTS * FIRST, MOVERS);
        constexpr int AT_ONCE = MAX(MOVERS / WIDTH, 1);
        constexpr bool IS_EVENLY_SPACED = SEGMENT != SEGMENT_LINE || (SKEW == 0 && GAP == 0) ||
                                          AT_ONCE % LINES == 0 || LINES % AT_ONCE == 0;
        // Where a thread's chunks lie at fixed distances, all but one address are constants.
        constexpr bool SINGLE = SEGMENTS == 1;
        constexpr bool REGULAR =
            SINGLE || (IS_EVENLY_SPACED && (MOVERS % WIDTH == 0 || WIDTH % MOVERS == 0));
        mover %= MOVERS; // once the compiler knows that, most tests of a full window go
#pragma unroll
        for (unsigned turn = 0; turn < COUNT; turn += MOVERS) {
            if (turn + MOVERS > COUNT && turn + mover >= COUNT)
                break;
            const unsigned own = REGULAR ? mover : turn + mover, fixed = REGULAR ? turn : 0;
            const int segment = SINGLE ? 0 : own / WIDTH, further = fixed / WIDTH;
            const int start = shift + start_in_buffer(segment);
            const int lead =
                ALIGN == CHUNK ? 0 : (start + start_in_buffer(further) % CHUNK) & (CHUNK - 1);
            const int column = (SINGLE ? own : own % WIDTH) * CHUNK - lead;
            const int along = (FIRST + fixed % WIDTH) * CHUNK;
            const int end = SINGLE || segment < segments() - further ? length() : -CHUNK;
            const Place at = place(line_of(segment), column, line_of(further), along);
            visit(Chunk{
                FIRST_TURN + (int)turn / MOVERS,
                {shift + at.own + item_of(segment) * SKEW, at.fixed + item_of(further) * SKEW},
                start_in_operand<Offset>(segment) + column,
                start_in_operand<int64_t>(further) + along,
                -column - along,
                end - column - along});
        }
    }

    template <int MOVERS, class Visit>
    DEVICE void for_each_chunk(unsigned mover, Visit visit) const {
        // Misalignment adds one chunk to a segment that is otherwise a round number of them.
        constexpr int ROUND = CHUNKS - 1;
        if constexpr (SEGMENTS > 1 && ALIGN < CHUNK && ROUND >= 4 && !(ROUND & (ROUND - 1))) {
            deal<MOVERS, 0, ROUND>(mover, visit);
            deal<MOVERS, ROUND, 1>(MOVERS - 1 - mover, visit);
        } else if constexpr (CHUNKS > 0) {
            deal<MOVERS, 0, CHUNKS>(mover, visit);
        }
    }

    struct Piece {
        bool exists;
        int column, in_buffer; // `column` counts from the start of its segment
        Offset in_operand;
    };

    // One of the pieces of ALIGN elements in the chunks that a segment only partly fills. Those of
    // one end have neighbouring numbers, so that they reach memory together.
    DEVICE Piece piece(unsigned number) const {
        constexpr int EACH = MAX(PIECES, 1);
        const int segment = number / EACH, start = shift + start_in_buffer(segment);
        int column = number % EACH * ALIGN;
        bool exists = segment < segments();
        if (CHUNKS > 0) {
            const int lead = start & (CHUNK - 1), last = (lead + length()) & -CHUNK;
            const bool is_last = column & CHUNK;
            column = is_last * last + (column & (CHUNK - 1)) - lead;
            exists &= column >= 0 && (is_last || (lead > 0 && last > 0));
        }
        return {exists && column < length(), column, start + column,
                start_in_operand<Offset>(segment) + column};
    }
};
