// Certifies each element of an f32 or c64 C that was made from halves.
//
// The size of a sum is a lower bound on the sum of its terms' sizes, and nearly always enough. The
// few elements that it leaves in doubt add up their terms' sizes from A and B until those are
// enough, and if they never are, take the plain f32 sum instead.
#pragma once

#include "lib/kernels/split/guard.cuh"

#if COMPLEX
using Number = c64;

DEVICE c64 as_used(c64 stored, const GuardedOperand &operand) {
    return {stored.re, operand.conjugated ? -stored.im : stored.im};
}
#else
using Number = float;

DEVICE float as_used(float stored, const GuardedOperand &) {
    return stored;
}
#endif

// The terms of one element of C, from the user's A and B.
struct Terms {
    const Number *a, *b;
    Number sum = {};     // of those added so far
    float magnitude = 0; // the same, scaled

    DEVICE Terms(const GuardedOperand &left, const GuardedOperand &right, int64_t item, int row,
                 int column)
        : a((const Number *)left.elements + item * left.item_step + (int64_t)row * left.row_step),
          b((const Number *)right.elements + item * right.item_step +
            (int64_t)column * right.row_step) {}

    // Adds the terms `first`, `first + stride`... that lie below `end`.
    template <int COUNT>
    DEVICE void add(const GuardedOperand &left, const GuardedOperand &right, float2 scales,
                    int first, int stride, int end) {
        Number x[COUNT], y[COUNT];
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            const int64_t k = first + i * stride;
            x[i] = k < end ? a[k * left.k_step] : Number{};
            y[i] = k < end ? b[k * right.k_step] : Number{};
        }
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            add_product(sum, as_used(x[i], left), as_used(y[i], right));
            magnitude += magnitude_of(x[i]) * scales.x * (magnitude_of(y[i]) * scales.y);
        }
    }
};

constexpr int LANE_TERMS = 4 / NUMBER_PARTS; // that a lane loads at a time

// The rounds of loads that a warp may spend on one tile. That is enough for two whole sums, and
// takes about as long as the tile did.
DEVICE int repair_rounds(int depth) {
    return 4 + depth * NUMBER_PARTS / 48;
}

// A bit for each of a lane's sums. Selecting, unlike indexing, keeps them in registers.
template <int COUNT> struct Doubts {
    uint32_t words[CEIL_DIV(COUNT, 32)] = {};

    DEVICE int first() const {
        int index = -1;
#pragma unroll
        for (int i = COUNT_OF(words) - 1; i >= 0; i--)
            index = words[i] ? 32 * i + __ffs(words[i]) - 1 : index;
        return index;
    }

    // Does nothing for -1.
    DEVICE void clear(int index) {
#pragma unroll
        for (int i = 0; i < COUNT_OF(words); i++)
            words[i] &= index >> 5 == i ? ~(1U << (index & 31)) : ~0U;
    }
};

struct Element {
    int row, column;
};

// What an element's terms must be scaled by, and must then add up to.
struct Demand {
    float2 scales;
    float need;

    DEVICE Demand(const Guard &guard, int64_t item, Element at) {
        const auto a = scale_at(guard.a, item, at.row), b = scale_at(guard.b, item, at.column);
        scales = {inverse_power_of_two(a.undo()), inverse_power_of_two(b.undo())};
        need = a.need() + b.need();
    }
};

// Where a sum is small because its terms cancel, the first few of them settle it. Each lane tries
// its own. False if more are left than the warp could look into.
template <int COUNT, class Locate>
DEVICE bool try_first_terms(const Guard &guard, int64_t item, Doubts<COUNT> &doubts,
                            Locate locate) {
    Doubts<COUNT> untried = doubts;
    int room = repair_rounds(guard.depth);
#pragma unroll 1
    for (int index; room >= 0 && __any_sync(FULL_WARP, (index = untried.first()) >= 0);) {
        untried.clear(index);
        const Element at = index < 0 ? Element{0, 0} : locate(index);
        const Demand demand(guard, item, at);
        Terms terms(guard.a, guard.b, item, at.row, at.column / NUMBER_PARTS);
        terms.add<2 * LANE_TERMS>(guard.a, guard.b, demand.scales, 0, 1,
                                  index < 0 ? 0 : guard.depth);
        const bool settled = terms.magnitude >= demand.need;
        doubts.clear(settled ? index : -1);
        room -= __popc(__ballot_sync(FULL_WARP, index >= 0 && !settled));
    }
    return room >= 0;
}

// The warp takes one element at a time. False if it runs out of rounds.
template <int COUNT, class Locate, class Replace>
DEVICE bool try_all_terms(const Guard &guard, int64_t item, Doubts<COUNT> &doubts, Locate locate,
                          Replace replace) {
    const int lane = threadIdx.x % WARP_SIZE;
    int rounds = repair_rounds(guard.depth);
#pragma unroll 1
    for (unsigned waiting;
         rounds >= 0 && (waiting = __ballot_sync(FULL_WARP, doubts.first() >= 0));) {
        const int owner = __ffs(waiting) - 1, index = lane == owner ? doubts.first() : -1;
        const Element own = locate(MAX(index, 0));
        const Element at = {__shfl_sync(FULL_WARP, own.row, owner),
                            __shfl_sync(FULL_WARP, own.column, owner)};
        const Demand demand(guard, item, at);
        Terms terms(guard.a, guard.b, item, at.row, at.column / NUMBER_PARTS);
        bool settled = false;
#pragma unroll 1
        for (int k = 0; k < guard.depth && !settled && --rounds >= 0; k += LANE_TERMS * WARP_SIZE) {
            terms.add<LANE_TERMS>(guard.a, guard.b, demand.scales, k + lane, WARP_SIZE,
                                  guard.depth);
            settled = __any_sync(FULL_WARP, warp_total(terms.magnitude) >= demand.need);
        }
        replace(settled ? -1 : index, warp_total(terms.sum));
        doubts.clear(index);
    }
    return rounds >= 0;
}

// Undoes the scaling of a warp's sums, and makes sure of each. sum(i) is a lane's sum number i, and
// locate(i) its place. They come in squares of four, ROW_SUMS to a row, as tensor cores leave them.
// False if the warp must leave them all to the native kernel.
template <int ROW_SUMS, int COUNT, class SumAt, class Locate>
DEVICE bool unscale_and_certify(const Guard &guard, int64_t item, SumAt sum, Locate locate) {
    // The parts of a complex element stand or fall together, in the name of the first.
    const auto size = [&](int i) {
        return COMPLEX ? fabsf(sum(i)) + fabsf(sum(i ^ 1)) : fabsf(sum(i));
    };
    // A first test of each lane's extremes is far cheaper, and mostly enough.
    float least = 0x1p127F;
    float row_need = NEEDS_NOTHING, column_need = NEEDS_NOTHING;
#pragma unroll
    for (int i = 0; i < COUNT; i += NUMBER_PARTS) {
        const Element at = locate(i);
        least = fminf(least, size(i));
        if (i % (2 * ROW_SUMS) < 4 && i % 2 == 0)
            row_need = fmaxf(row_need, stored_scale(guard.a, item, at.row).need());
        if (i < 2 * ROW_SUMS && i % 4 < 2)
            column_need = fmaxf(column_need, stored_scale(guard.b, item, at.column).need());
    }
    const bool looks_closer = __any_sync(FULL_WARP, least < row_need + column_need);
    Doubts<COUNT> doubts;
    if (looks_closer)
#pragma unroll
        for (int i = 0; i < COUNT; i += NUMBER_PARTS) {
            const Element at = locate(i);
            if (size(i) <
                scale_at(guard.a, item, at.row).need() + scale_at(guard.b, item, at.column).need())
                doubts.words[i / 32] |= 1U << i % 32;
        }
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        const Element at = locate(i - i % NUMBER_PARTS);
        sum(i) = sum(i) * stored_scale(guard.a, item, at.row).undo() *
                 stored_scale(guard.b, item, at.column).undo();
    }
    if (!looks_closer)
        return true;
    return try_first_terms(guard, item, doubts, locate) &&
           try_all_terms(guard, item, doubts, locate, [&](int index, Number value) {
#pragma unroll
               for (int i = 0; i < COUNT; i++)
                   sum(i) =
                       i - i % NUMBER_PARTS == index ? part_of(value, i % NUMBER_PARTS) : sum(i);
           });
}
