// wgmma: on Hopper, copying and multiplying both run by themselves, and threads only direct them.
//
// A block stays on its SM for many tiles. One thread has TMA fill a ring of stages, each a
// TILE_M x 128 byte slice of A and a TILE_N x 128 byte slice of B. One to three consumer warpgroups
// have the tensor cores multiply straight from the ring. The blocks of a cluster each load part of
// the slice that they have in common, and multicast it.
//
//   FACTOR_TYPE, SCHEME         what is multiplied, and how that makes the product (scheme.h)
//   TILE_M, TILE_N, STAGES      64, 128, 192 or 256; a multiple of 16; the ring's length
//   CLUSTER_M, CLUSTER_N        a cluster's blocks down and across C
//   PROMOTION_STEPS             if not 0, the k-steps that the tensor cores sum at a time
//   FETCH_AHEAD                 whether, with promotion, a stage is awaited a k-step early
//   STREAM_K                    whether clusters share the last tiles along K
//   PING_PONG                   whether two consumers take whole tiles by turns, so that one stores
//                               while the other multiplies
//   ADDS_TO_C                   whether TMA adds the results to C, which is one way to do beta = 1
//   PREFETCH_STEPS              how far to read ahead while the previous kernel ends
//   CHUNK_WIDTH, CHUNK_BUFFERS  the bytes of C's rows that leave at a time; a warp's buffers
//   HELD_CHUNKS, LEAD_STEPS     how storing C overlaps multiplying (epilogue.cuh, consumer.cuh)
//   OLD_C_STEPS                 over how many k-steps the old C is brought to the cache, if any
//   C_ALIGNMENT                 of C's rows in bytes, up to 16
//   A_UNCUT                     whether A is f32 that the consumers cut in halves
//   C_TRANSPOSED                whether C is stored transposed, A and B having changed places
//
// The layout macros describe the operands as this kernel finds them, packed or not. A grouped
// product changes who takes which tile (groups.cuh), and a scaled one how sums are promoted
// (scales.cuh).
#pragma once

#include "lib/kernels/wgmma/partials.cuh"
#include "lib/kernels/wgmma/producer.cuh"

constexpr int THREADS = block_threads(CONSUMERS);
// The producer's warp follows the consumers', and these follow it.
constexpr int SCHEDULER_WARP = CONSUMER_WARPS + 1, SCALES_WARP = CONSUMER_WARPS + 2;

// All warpgroups start with an equal share of the registers, which is too few for large tiles.
constexpr bool MOVES_REGISTERS = CONSUMERS > 1;
constexpr int PRODUCER_REGISTERS = CONSUMERS == 3 ? 32 : 40,
              CONSUMER_REGISTERS = CONSUMERS == 3 ? 160 : 232;

extern "C" __global__
__launch_bounds__(THREADS, 1) void wgmma_gemm(const __grid_constant__ WgmmaParameters parameters) {
    const auto &[a, b, c_map, old_c, c, shape, order, counters, partials, guard] = parameters;
    const int warp = warp_index();
    if (warp == 0 && lane_index() < STAGES) {
        const Stage stage = {lane_index()};
        barrier_init(stage.full(), 1 + (SCALING == SCALING_BLOCK ? WARP_SIZE : 0));
        barrier_init(stage.empty(), TILE_WARPS * CLUSTER);
        if (GROUPED && lane_index() == 0) {
            barrier_init(Mailbox::full(), 1);
            barrier_init(Mailbox::empty(), Mailbox::READERS);
        }
        barriers_publish();
    }
    const Producer producer = {a, b, old_c, shape, order};
    if (warp == CONSUMER_WARPS && is_elected())
        producer.prefetch();
    if (warp == 1 && C_ALIGNMENT == 16 && is_elected())
        prefetch_map(c_map);
    __syncthreads();
    if (CLUSTER > 1)
        cluster_sync();
    await_previous_kernel();
    if (is_skipped(guard))
        return;

    if (warp >= CONSUMER_WARPS) {
        if (MOVES_REGISTERS)
            shrink_registers<PRODUCER_REGISTERS>();
        if (warp == CONSUMER_WARPS && is_elected())
            producer.run();
        if (GROUPED && warp == SCHEDULER_WARP && blockIdx.x % CLUSTER == 0)
            schedule_groups(shape, order, counters + COUNTER_CLAIMS);
        if (SCALING == SCALING_BLOCK && warp == SCALES_WARP)
            load_block_scales(shape, order);
    } else {
        if (MOVES_REGISTERS)
            grow_registers<CONSUMER_REGISTERS>();
        Consumer self = {warp < GROUP_WARPS, OperandA(warp), {}, TileStore(c_map, c, shape, warp)};
        if ((PING_PONG || TAKES_TURNS) && !self.leads)
            pass_turn(self);
        Piece piece;
        bool is_own = !self.leads;
        for (Walk walk(order); walk.next(piece);) {
            ask_as_warp();
            self.ends_tile = piece.end == order.k_steps;
            if (PING_PONG && !(is_own = !is_own)) {
                self.stage.skip(piece.end - piece.first + (self.ends_tile ? OLD_STAGES : 0));
                continue;
            }
            self.a.start_tile(guard, piece.item, piece.row);
            const int top = piece.row + first_row_of(warp);
            if (piece.end == order.k_steps)
                self.epilogue.load_bias(top, piece.column);
            prefetch_scales(guard, piece.item, top, piece.column);
            if (SCALING == SCALING_ROW)
                prefetch_row_scales(shape, piece, top);
            Sums sums = {};
            multiply(sums, self, order, piece);
            if (STREAM_K && piece.end < order.k_steps) {
                store_partials(sums, warp, (Quad *)partials, counters + COUNTER_PARTIALS);
                continue;
            }
            if (STREAM_K && piece.first > 0)
                add_partials(sums, warp, piece.first_peer, (Quad *)partials,
                             counters + COUNTER_PARTIALS);
            const bool stores = finish_sums(sums, guard, piece.item, top, piece.column);
            if (SCALING == SCALING_ROW)
                apply_row_scales(sums, shape, piece, top);
            if (OLD_C_IN_RING)
                add_old_c(sums, shape, warp, self.stage);
            if (stores)
                self.epilogue.store(sums, piece, top);
        }
        self.epilogue.finish();
    }
}
