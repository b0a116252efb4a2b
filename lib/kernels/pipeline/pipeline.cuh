// The frame that `warp` and `mma` share. Tiles of A and B pass through a ring of STAGES buffers in
// shared memory, so later ones load while this one is multiplied. In the same way each warp reads
// the fragments for its next step along K into registers while it multiplies the current ones.
//
// Macros: TILE_M, TILE_N, TILE_K; a warp's part of the tile, WARP_M x WARP_N; THREADS; STAGES;
// RESIDENT_BLOCKS, those that are to fit an SM; A_ALIGNMENT, B_ALIGNMENT and C_ALIGNMENT, the bytes
// that divide the start and the end of each stored line; SLICED, whether some tiles are split along
// K.
//
// A rung supplies the arithmetic as a Core, with:
//   STEPS                           the steps along K in a tile, an even number
//   REFILLS_AT_ONCE                 whether to request a tile as soon as a buffer is free, or only
//                                   at the start of the next turn
//   sums[][4]                       this lane's part of the result
//   Feed<IS_A>                      an operand's way into shared memory, with:
//     Buffers                         its part of shared memory
//     request(buffers, stage)         starts to load the next tile
//     deliver(buffers, stage)         stores what request() left in registers, if anything
//     REARRANGES, rearrange(..)       a pass over a tile that has arrived, if it needs one
//     read(buffers, stage, step, ..)  this lane's Fragment: what it needs for one step
//   multiply(a, b)                  one step
//   settle(gemm, share)             makes `sums` of whatever else multiply() has kept
//   Scales, apply(scales)           if it takes scales: those of a turn, or of the whole sums
//   conclude(guard, corner)         what the whole sums need; false if the warp must not store them
//   write_slab(slab, i)             rows 16i to 16i + 15 of the warp's sums
#pragma once

#include "lib/kernels/mma_ptx.cuh"
#include "lib/kernels/pipeline/finish.cuh"
#include "lib/kernels/pipeline/groups.cuh"
#include "lib/kernels/pipeline/parameters.h"
#include "lib/kernels/split/guard.cuh"

constexpr int WARPS_ACROSS = TILE_N / WARP_N, BAND = MAX(1536 / TILE_M, 1);

// Where this warp's part of the tile starts, along the side of A or of B.
template <bool IS_A> DEVICE int warp_start() {
    const int warp = threadIdx.x / WARP_SIZE;
    return IS_A ? warp / WARPS_ACROSS * WARP_M : warp % WARPS_ACROSS * WARP_N;
}

// For the turn that starts at `k`, which hides their latency.
template <class Core> DEVICE auto load_block_scales(const Shape &shape, Corner corner, int k) {
    static_assert(SCALING != SCALING_BLOCK || SCALE_BLOCK % TILE_K == 0);
    if constexpr (SCALING == SCALING_BLOCK)
        return typename Core::Scales(shape, corner, k / SCALE_BLOCK);
    else
        return nullptr;
}

template <class Core> DEVICE void multiply_share(Core &core, const Gemm &gemm, Share share) {
    using FeedA = typename Core::template Feed<true>;
    using FeedB = typename Core::template Feed<false>;
    struct Ring {
        typename FeedA::Buffers a;
        typename FeedB::Buffers b;
    } &ring = shared_as<Ring>();
    FeedA a_feed(gemm, share);
    FeedB b_feed(gemm, share);
    typename FeedA::Fragment a_fragments[2];
    typename FeedB::Fragment b_fragments[2];

    // A request past the end of K reads nothing, so the loop needs no special last turns.
    const auto request = [&](int stage) {
        a_feed.request(ring.a, stage);
        b_feed.request(ring.b, stage);
        commit_copies();
    };
    const auto deliver = [&](int stage) {
        a_feed.deliver(ring.a, stage);
        b_feed.deliver(ring.b, stage);
    };
    const auto rearrange = [&](int stage) {
        a_feed.rearrange(ring.a, stage);
        b_feed.rearrange(ring.b, stage);
        __syncthreads();
    };
    const auto read = [&](int stage, int step) {
        a_feed.read(ring.a, stage, step, a_fragments[step % 2]);
        b_feed.read(ring.b, stage, step, b_fragments[step % 2]);
    };

    // Always true. Without it the wait moves ahead of the address arithmetic that it is to hide.
    if (a_feed.reader.source && b_feed.reader.source)
        await_previous_kernel();
#pragma unroll
    for (int stage = 0; stage < STAGES - 1 + Core::REFILLS_AT_ONCE; stage++) {
        request(stage);
        if (stage < STAGES - 1)
            deliver(stage);
    }
    constexpr bool REARRANGES = FeedA::REARRANGES || FeedB::REARRANGES;
    await_copies<STAGES - 2 + Core::REFILLS_AT_ONCE>();
    __syncthreads();
    if (REARRANGES)
        rearrange(0);
    read(0, 0);

    int stage = 0, free_stage = STAGES - 1;
#pragma unroll 1
    for (int k_left = share.end_k - share.first_k; k_left > 0; k_left -= TILE_K) {
        [[maybe_unused]] const auto scales =
            load_block_scales<Core>(gemm.shape, share.corner, share.end_k - k_left);
#pragma unroll
        for (int step = 0; step < Core::STEPS; step++) {
            if (step == Core::STEPS - 1) {
                // The one barrier says both that the next tile is there and that this one is read.
                deliver(free_stage);
                free_stage = stage;
                stage = stage == STAGES - 1 ? 0 : stage + 1;
                await_copies<STAGES - 2>();
                __syncthreads();
                if (REARRANGES && k_left > TILE_K)
                    rearrange(stage);
            }
            read(stage, (step + 1) % Core::STEPS);
            if (step == (Core::REFILLS_AT_ONCE ? Core::STEPS - 1 : 0))
                request(free_stage);
            core.multiply(a_fragments[step % 2], b_fragments[step % 2]);
        }
        if constexpr (SCALING == SCALING_BLOCK)
            core.apply(scales);
    }
    await_copies<0>();
    __syncthreads(); // the slabs take the ring's place
}

template <class Core>
DEVICE void store_tile(const Core &core, const PipelineParameters &all, const Shape &shape,
                       Corner corner, int first_row) {
    Slab &slab = (&shared_as<Slab>())[threadIdx.x / WARP_SIZE];
    const int top = corner.row + warp_start<true>(), left = corner.column + warp_start<false>();
    const bool stores_all = GATED < DUTY_CELLS || all.guard.state->falls_back;
    const WarpResults own(all.gemm.c, shape, corner.item, top, left);
#pragma unroll
    for (int i = 0; i < WARP_M / SLAB_ROWS; i++) {
        core.write_slab(slab, i);
        __syncwarp();
        own.store(slab, i, [&](int row, int column) {
            if (GROUPED)
                return top + row >= first_row;
            return stores_all || cell_at<Sum>(all.guard, corner.item, top + row, left + column);
        });
        __syncwarp();
    }
}

// Brings a tile of the old C to the L2, so that storing the tile need not wait for memory.
DEVICE void prefetch_old_c(const Gemm &gemm, Corner corner) {
    constexpr int LINE = 128 / sizeof(Out), ACROSS = CEIL_DIV(TILE_N, LINE);
#pragma unroll
    for (int first = 0; first < TILE_M * ACROSS; first += THREADS) {
        const int i = first + threadIdx.x, row = corner.row + i / ACROSS,
                  column = corner.column + i % ACROSS * LINE;
        if (i < TILE_M * ACROSS && row < gemm.shape.m && column < gemm.shape.n)
            prefetch_line(gemm.c + index_of(gemm.shape.c, corner.item, row, column));
    }
}

// All the work of block number `block`.
template <class Core>
DEVICE void run_block(Core core, unsigned block, const PipelineParameters &all) {
    Gemm of_group;
    const Gemm &gemm = GROUPED ? of_group : all.gemm;
    const Shape &shape = gemm.shape;
    const SplitK &split = all.split;
    const bool is_slice = SLICED && block >= split.whole_tiles;
    const unsigned split_tile = is_slice ? (block - split.whole_tiles) / split.slices : 0;
    const int slice = is_slice ? (block - split.whole_tiles) % split.slices : 0;
    const unsigned tile = is_slice ? split.whole_tiles + split_tile : block;
    Corner corner = tile_corner<BAND>(all.gemm.shape, tile);
    int first_row = 0;
    if (GROUPED) {
        await_previous_kernel();
        of_group = all.gemm;
        first_row = enter_group<BAND>(of_group.shape, tile, corner);
        if (corner.row >= shape.m)
            return;
    }
    const int first_k = slice * split.depth;
    const int depth = is_slice ? MIN(split.depth, shape.k - first_k) : shape.k;

    const Share share = {corner, first_k, first_k + depth};
    // Other types have enough blocks on an SM to hide the wait, and measure slower with this.
    if (same_type<Out, c128> && READS_C && slice == 0)
        prefetch_old_c(gemm, corner);
    multiply_share(core, gemm, share);
    core.settle(gemm, share);
    // By 1, which the compiler cannot know; c128 measures quicker without. Alpha must wait for the
    // join: a slice could overflow where the whole sum does not.
    constexpr bool ALPHA_IS_COMPLEX = is_complex<Sum> || SUMS_ARE_PAIRS;
    if ((SLICED || ALPHA_IS_COMPLEX) && !same_type<Sum, c128>)
        scale_sums(core.sums, (PartOf<Sum>)(split.slices > 0));
    if (is_slice && !join_slices(core.sums, {all.partials + (int64_t)split_tile * split.slices *
                                                                TILE_M * TILE_N,
                                             all.arrivals + split_tile, slice, split.slices}))
        return;
    if (!core.conclude(all.guard, corner))
        return;
    if constexpr (SCALING == SCALING_ROW)
        core.apply(typename Core::Scales(shape, corner, 0));
    Shape rest = shape;
    if constexpr (!ALPHA_IS_COMPLEX) {
        scale_sums(core.sums, scalar_as<PartOf<Sum>>(shape.alpha));
        *(PartOf<Sum> *)&rest.alpha = 1;
    }
    if constexpr (same_type<Sum, c128>)
        apply_c128_alpha(core.sums, rest);
    store_tile(core, all, rest, corner, first_row);
}

DEVICE bool has_abandoned_cell(const Guard &guard, Corner corner) {
    bool found = false;
    for_each_cell<Sum, TILE_M, TILE_N>(guard, corner.item, corner.row, corner.column, threadIdx.x,
                                       THREADS, [&](uint8_t cell) { found |= cell; });
    return __syncthreads_or(found);
}

// GATED names the launch's duties as a step of `split`, which mostly leaves it nothing. One that
// looks for cells has a small grid, which is quick to start and to leave, and whose blocks take
// their work as they come free.
template <class Core> DEVICE void run_gated(const PipelineParameters &all) {
#if GATED == DUTY_ALL
    await_previous_kernel();
    if (all.guard.state->falls_back)
        run_block(Core(), blockIdx.x, all);
#elif GATED
    GuardState &state = *all.guard.state;
    await_previous_kernel();
    if (!(GATED & DUTY_ALL && state.falls_back) && !state.abandoned)
        return;
    for (;;) {
        if (threadIdx.x == 0)
            shared_as<unsigned>() = atomicAdd(&state.next_tile, 1);
        __syncthreads();
        const unsigned tile = shared_as<unsigned>();
        __syncthreads();
        if (tile >= all.split.whole_tiles)
            return;
        if (state.falls_back ||
            has_abandoned_cell(all.guard, tile_corner<BAND>(all.gemm.shape, tile)))
            run_block(Core(), tile, all);
        __syncthreads();
    }
#else
    run_block(Core(), blockIdx.x, all);
#endif
}
