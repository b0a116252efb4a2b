// What a consumer warp keeps, and its plain loop over the blocks of a tile.
#pragma once

#include "lib/kernels/wgmma/epilogue.cuh"
#include "lib/kernels/wgmma/fragment.cuh"
#include "lib/kernels/wgmma/scheme.cuh"

constexpr int CONSUMER_THREADS = CONSUMER_WARPS * WARP_SIZE;
enum { MEETING_LEAD = 1, MEETING_TURN }; // the last has one for each consumer

struct Consumer {
    const bool leads; // it belongs to the first warpgroup
    OperandA a;
    Stage stage;
    Epilogue epilogue;
};

DEVICE void release(uint32_t empty) {
    if (CLUSTER == 1 && lane_index() == 0)
        barrier_arrive(empty);
    if (CLUSTER > 1 && lane_index() < CLUSTER)
        barrier_arrive_at(empty, lane_index());
}

// Starts a block's products as one group, for ROWS slabs: all of them, or as many as A has steps.
template <int ROWS, int COUNT>
DEVICE void start_products(Partial (&sums)[ROWS][SLAB_SUMS], const Fragment (&a)[ROWS][COUNT],
                           const Stage &stage, int first, bool adds) {
    constexpr int PRODUCTS = COUNT == STEPS ? BLOCK_PRODUCTS : COUNT;
    wgmma_begin();
#pragma unroll
    for (int i = 0; i < ROWS * PRODUCTS; i++) {
        const int slab = i / PRODUCTS, product = first + i % PRODUCTS;
        const int2 steps = product_steps(product);
        wgmma<Factor>(sums[slab], a[slab][steps.x - first], describe<B_K_MAJOR>(stage.b(), steps.y),
                      adds || product);
    }
    wgmma_commit();
}

// A's registers are loaded for half a block while the other half is multiplied.
constexpr int GROUP_STEPS = A_IN_REGISTERS ? STEPS / 2 : STEPS;

template <class Sum, int ROWS, class Visit>
DEVICE void for_each_sum(Sum (&sums)[ROWS][SLAB_SUMS], Visit visit) {
#pragma unroll
    for (int slab = 0; slab < ROWS; slab++)
#pragma unroll
        for (int i = 0; i < SLAB_SUMS; i++)
            visit(sums[slab][i], slab, i);
}

// Multiplies the next `count` blocks, at least one, with the tensor cores always one group ahead.
template <int ROWS>
DEVICE void multiply_blocks(Partial (&sums)[ROWS][SLAB_SUMS], Consumer &self, int count,
                            bool adds) {
    Stage &stage = self.stage;
    // The second consumer holds its last blocks back until the first has started all of its own.
    // Each then stores its part of C while the other has the tensor cores.
    const bool staggers = LEAD_BLOCKS && count >= STAGES;
    uint32_t previous = 0;
#pragma unroll 1
    for (int block = 0; block < count; block++, stage.advance()) {
        if (staggers && !self.leads && block == count - LEAD_BLOCKS)
            meeting_await<CONSUMER_THREADS>(MEETING_LEAD);
        barrier_await(stage.full(), stage.lap);
#pragma unroll
        for (int first = 0; first < STEPS; first += GROUP_STEPS) {
            Fragment a[ROWS][GROUP_STEPS];
#pragma unroll
            for (int slab = 0; slab < ROWS; slab++)
                self.a.load(a[slab], stage, slab, first);
            start_products(sums, a, stage, first, adds || block);
            wgmma_await<1>();
            if (block && first == 0)
                release(previous);
        }
        previous = stage.empty();
        self.epilogue.send_held(count - 1 - block);
    }
    if (staggers && self.leads)
        meeting_call<CONSUMER_THREADS>(MEETING_LEAD);
    wgmma_await<0>();
    release(previous);
    for_each_sum(sums, [](Partial &sum, int, int) { pin(sum); });
}
