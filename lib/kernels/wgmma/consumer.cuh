// What a consumer warp keeps, and its plain loop over the k-steps of a tile.
#pragma once

#include "lib/kernels/wgmma/epilogue.cuh"
#include "lib/kernels/wgmma/fragment.cuh"
#include "lib/kernels/wgmma/scheme.cuh"

constexpr int CONSUMER_THREADS = CONSUMER_WARPS * WARP_SIZE;
enum { BARRIER_LEAD = 1, BARRIER_TURN }; // the last has one for each consumer

struct Consumer {
    const bool leads; // it belongs to the first warpgroup
    OperandA a;
    Stage stage;
    TileStore epilogue;
    bool ends_tile; // with the piece in hand
};

DEVICE void await_turn(const Consumer &self) {
    named_barrier_sync<CONSUMER_THREADS>(BARRIER_TURN + self.leads);
}

// Where two consumers take turns, the second also calls this before anything else.
DEVICE void pass_turn(const Consumer &self) {
    named_barrier_arrive<CONSUMER_THREADS>(BARRIER_TURN + !self.leads);
}

// Starts a k-step's products as one group, for ROWS slabs: all of them, or as many as A has atoms.
template <int WIDTH, int ROWS, int COUNT>
DEVICE void start_products(Partial (&sums)[ROWS][SLAB_SUMS], const Fragment (&a)[ROWS][COUNT],
                           const Stage &stage, int first, bool adds) {
    constexpr int PRODUCTS = COUNT == ATOMS ? STEP_PRODUCTS : COUNT;
    wgmma_begin();
#pragma unroll
    for (int i = 0; i < ROWS * PRODUCTS; i++) {
        const int slab = i / PRODUCTS, product = first + i % PRODUCTS;
        const int2 atoms = product_atoms(product);
        wgmma<Factor>(Width<WIDTH>(), sums[slab], a[slab][atoms.x - first],
                      describe<B_K_MAJOR>(stage.b(), atoms.y), adds || product);
    }
    wgmma_commit();
}

// A's registers are loaded for half a k-step while the other half is multiplied.
constexpr int GROUP_ATOMS = A_IN_REGISTERS ? ATOMS / 2 : ATOMS;

// Multiplies the next `count` k-steps, at least one, with the tensor cores always one group ahead.
template <int WIDTH = TILE_N, int ROWS>
DEVICE void multiply_steps(Partial (&sums)[ROWS][SLAB_SUMS], Consumer &self, int count, bool adds) {
    Stage &stage = self.stage;
    // The second consumer holds its last k-steps back until the first has started all of its own.
    // Each then stores its part of C while the other has the tensor cores.
    const bool staggers = LEAD_STEPS && count >= STAGES;
    uint32_t previous = 0;
    if (PING_PONG)
        await_turn(self);
#pragma unroll 1
    for (int k_step = 0; k_step < count; k_step++, stage.advance()) {
        if (staggers && !self.leads && k_step == count - LEAD_STEPS)
            named_barrier_sync<CONSUMER_THREADS>(BARRIER_LEAD);
        barrier_await(stage.full(), stage.lap);
#pragma unroll
        for (int first = 0; first < ATOMS; first += GROUP_ATOMS) {
            Fragment a[ROWS][GROUP_ATOMS];
#pragma unroll
            for (int slab = 0; slab < ROWS; slab++)
                self.a.load(a[slab], stage, slab, first);
            start_products<WIDTH>(sums, a, stage, first, adds || k_step);
            wgmma_await<1>();
            if (k_step && first == 0)
                release(previous);
        }
        previous = stage.empty();
        self.epilogue.send_held(count - 1 - k_step);
    }
    if (staggers && self.leads)
        named_barrier_arrive<CONSUMER_THREADS>(BARRIER_LEAD);
    // The other consumer skips those stages, and must not find one a whole lap behind.
    if (PING_PONG && self.ends_tile)
        await_old_c(stage);
    if (PING_PONG)
        pass_turn(self);
    wgmma_await<0>();
    release(previous);
    for_each_sum(sums, [](Partial &sum, int, int) { pin(sum); });
}
