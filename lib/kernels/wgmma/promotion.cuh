// Accumulator promotion. The tensor cores truncate, so here they keep only short sums, and ordinary
// adds keep the long one. While one consumer adds, the other has the tensor cores.
#pragma once

#include "lib/kernels/wgmma/consumer.cuh"
#include "lib/kernels/wgmma/scales.cuh"

template <int WIDTH> DEVICE void multiply_with_promotion(Sums &sums, Consumer &self, int count) {
    // Set here only so that the compiler sees them free outside this function.
    Sums recent = {};
#pragma unroll 1
    for (; count > 0; count -= PROMOTION_STEPS) {
        multiply_steps<WIDTH>(recent, self, min(count, PROMOTION_STEPS), false);
        for_each_sum(recent, [&](Partial sum, int slab, int i) { sums[slab][i] += sum; });
    }
}

constexpr bool SLAB_BY_SLAB = PROMOTION_STEPS == 1 || A_UNCUT;

// Left to themselves, two consumers fall into step and then both add at once.
constexpr bool TAKES_TURNS = SLAB_BY_SLAB && SCHEME == SCHEME_HALVES && CONSUMERS == 2;

template <int WIDTH>
DEVICE void promote(Partial (&sums)[SLAB_SUMS], Partial (&recent)[SLAB_SUMS],
                    const SlabScales &scales) {
#pragma unroll
    for (int first = 0; first < WIDTH / 2; first += 8) {
        const auto factors = scales.of_sums(first);
#pragma unroll
        for (int i = first; i < first + 8; i++) {
            pin(recent[i]);
            sums[i] +=
                SCALING == SCALING_BLOCK ? recent[i] * (Partial)factors.at[i % 8] : recent[i];
            pin(sums[i]);
        }
    }
}

// The same, a k-step at a time. The slabs share one set of registers.
template <int WIDTH> DEVICE void multiply_slab_by_slab(Sums &sums, Consumer &self, int count) {
    constexpr unsigned LENGTH = SLABS == 1 ? MAX(PROMOTION_STEPS, 1) : 1;
    Partial recent[1][SLAB_SUMS] = {};
    // What the next turn needs may be fetched meanwhile. A's registers must then be others: the
    // compiler would let a load overwrite what an instruction has yet to read.
    constexpr bool AHEAD = A_IN_REGISTERS || FETCH_AHEAD;
    constexpr int TURNS = AHEAD ? 2 : SLABS;
    Fragment a[TURNS][1][ATOMS];
    SlabScales scales[TURNS];
    const auto fetch_scales = [&](const Stage &stage, int turn) {
        scales[turn % TURNS].load(stage, self.a.first_row + turn % SLABS * SLAB_ROWS);
    };
    const auto fetch = [&](const Stage &stage, int turn) {
        if (turn % SLABS == 0)
            barrier_await(stage.full(), stage.lap);
        self.a.load(a[turn % TURNS][0], stage, turn % SLABS, 0);
        if (AHEAD)
            fetch_scales(stage, turn);
    };
    Stage &stage = self.stage;
    if (AHEAD)
        fetch(stage, 0);
#pragma unroll 1
    for (int k_step = 0; k_step < count;)
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++) {
            if (turn && turn % SLABS == 0 && k_step == count)
                break;
            const int slab = turn % SLABS;
            const bool ends_step = slab == SLABS - 1, ends_piece = ends_step && k_step == count - 1;
            if (!AHEAD)
                fetch(stage, turn);
            if (TAKES_TURNS)
                await_turn(self);
            start_products<WIDTH>(recent, a[turn], stage, 0, k_step % LENGTH);
            if (TAKES_TURNS)
                pass_turn(self);
            if (AHEAD && !ends_piece)
                fetch(ends_step ? stage.following() : stage, turn + 1);
            if (!AHEAD)
                fetch_scales(stage, turn);
            wgmma_await<0>();
            if (ends_step)
                release(stage.empty());
            if (k_step % LENGTH == LENGTH - 1 || ends_piece)
                promote<WIDTH>(sums[slab], recent[0], scales[turn]);
            if (ends_step)
                k_step++, stage.advance();
        }
}
