// The consumers' main loop.
#pragma once

#include "kernels/wgmma/epilogue.cuh"
#include "kernels/wgmma/fragment.cuh"
#include "kernels/wgmma/order.cuh"
#include "kernels/wgmma/scheme.cuh"

// What a consumer warp keeps from tile to tile.
struct Consumer {
    const int first_slab;
    Stage stage;
    Epilogue epilogue;
};

DEVICE void release(uint32_t empty) {
    if (CLUSTER == 1 && lane_index() == 0)
        barrier_arrive(empty);
    if (CLUSTER > 1 && lane_index() < CLUSTER)
        barrier_arrive_at(empty, lane_index());
}

DEVICE Fragment operand_a(const Stage &stage, int slab, int step) {
    if constexpr (A_IN_REGISTERS)
        return load_fragment(stage, slab, step);
    const uint64_t descriptor = describe<A_K_MAJOR>(stage.a() + slab * SLAB_BYTES, step);
    return {(uint32_t)descriptor, (uint32_t)(descriptor >> 32)};
}

// Starts COUNT of a block's products as one group, for ROWS slabs of the tile.
template <int COUNT, int ROWS>
DEVICE void start_products(Partial (&sums)[ROWS][SLAB_SUMS], const Stage &stage, int first_slab,
                           int first, bool adds) {
    Fragment a[ROWS * COUNT];
#pragma unroll
    for (int i = 0; i < ROWS * COUNT; i++) {
        a[i] = operand_a(stage, first_slab + i / COUNT, product_steps(first + i % COUNT).x);
        if (A_IN_REGISTERS)
            pin(a[i].x), pin(a[i].y), pin(a[i].z), pin(a[i].w);
    }
    wgmma_begin();
#pragma unroll
    for (int i = 0; i < ROWS * COUNT; i++) {
        const int product = first + i % COUNT;
        wgmma<Factor>(sums[i / COUNT], a[i],
                      describe<B_K_MAJOR>(stage.b(), product_steps(product).y), adds || product);
    }
    wgmma_commit();
}

// A's registers are loaded for half a block while the other half is multiplied.
constexpr int GROUP_PRODUCTS = A_IN_REGISTERS ? BLOCK_PRODUCTS / 2 : BLOCK_PRODUCTS;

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
        if (staggers && self.first_slab > 0 && block == count - LEAD_BLOCKS)
            meeting_await<CONSUMER_WARPS * WARP_SIZE>();
        barrier_await(stage.full(), stage.lap);
#pragma unroll
        for (int first = 0; first < BLOCK_PRODUCTS; first += GROUP_PRODUCTS) {
            start_products<GROUP_PRODUCTS>(sums, stage, self.first_slab, first, adds || block);
            wgmma_await<1>();
            if (block && first == 0)
                release(previous);
        }
        previous = stage.empty();
        self.epilogue.send_one_held();
    }
    if (staggers && self.first_slab == 0)
        meeting_call<CONSUMER_WARPS * WARP_SIZE>();
    wgmma_await<0>();
    release(previous);
    for_each_sum(sums, [](Partial &sum, int, int) { pin(sum); });
}

// The tensor cores truncate, so they keep only short sums, and ordinary adds keep the long one.
// While one consumer adds, the other has the tensor cores.
DEVICE void multiply_in_short_sums(Sums &sums, Consumer &self, int count) {
    // Set here only so that the compiler sees them free outside this function.
    Partial recent[SHORT_SUM_BLOCKS > 1 ? SLABS : 1][SLAB_SUMS] = {};
#pragma unroll 1
    for (; count > 0; count -= SHORT_SUM_BLOCKS) {
        if constexpr (SHORT_SUM_BLOCKS > 1) {
            multiply_blocks(recent, self, min(count, SHORT_SUM_BLOCKS), false);
            for_each_sum(recent, [&](Partial sum, int slab, int i) { sums[slab][i] += sum; });
            continue;
        }
        // The slabs take turns with one set of registers.
        Stage &stage = self.stage;
        barrier_await(stage.full(), stage.lap);
#pragma unroll
        for (int slab = 0; slab < SLABS; slab++) {
            start_products<BLOCK_PRODUCTS>(recent, stage, self.first_slab + slab, 0, false);
            wgmma_await<0>();
            if (slab == SLABS - 1)
                release(stage.empty());
            for_each_sum(recent, [&](Partial &sum, int, int i) {
                pin(sum);
                sums[slab][i] += sum;
                pin(sums[slab][i]);
            });
        }
        stage.advance();
    }
}

// The sums start as zero.
DEVICE void multiply(Sums &sums, Consumer &self, const TileOrder &order, const Piece &piece) {
#if SCHEME == SCHEME_BYTES
    // Horner's rule: each pass shifts what the more significant ones have summed.
#pragma unroll 1
    for (int pass = 0; pass < PLANES; pass++) {
        const int count = min(piece.end, pass_start(pass + 1, order.blocks)) -
                          max(piece.first, pass_start(pass, order.blocks));
        for_each_sum(sums, [](Partial &sum, int, int) {
            sum <<= 8;
            pin(sum);
        });
        if (count > 0)
            multiply_blocks(sums, self, count, true);
    }
#elif SHORT_SUM_BLOCKS
    multiply_in_short_sums(sums, self, piece.end - piece.first);
#else
    multiply_blocks(sums, self, piece.end - piece.first, false);
#endif
}
