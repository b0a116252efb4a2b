// The tile's shape in shared memory and in registers, and the ring of stages that feeds it.
#pragma once

#include "lib/kernels/common.cuh"
#include "lib/kernels/hopper_ptx.cuh"
#include "lib/kernels/wgmma/layout.h"

using Factor = FACTOR_TYPE;
using Partial = SumOf<Factor>;

constexpr bool A_K_MAJOR = !A_TRANSPOSED, B_K_MAJOR = B_TRANSPOSED;
constexpr int STEP_K = ROW_BYTES / sizeof(Factor);
// The elements in a line of A's tile, and whether it reaches the tensor cores through fragment.cuh.
constexpr int A_LINE = A_UNCUT ? ROW_BYTES / sizeof(float) : STEP_K;
constexpr bool A_IN_REGISTERS = a_goes_through_registers(A_UNCUT, A_K_MAJOR, sizeof(Factor));
constexpr int CLUSTER = CLUSTER_M * CLUSTER_N;

constexpr int SLAB_BYTES = SLAB_ROWS * ROW_BYTES, SLAB_SUMS = TILE_N / 2;
constexpr int CONSUMERS = consumers_of_block(TILE_M, PING_PONG),
              CONSUMER_WARPS = GROUP_WARPS * CONSUMERS;
constexpr int TILE_WARPS = GROUP_WARPS * consumers_of_tile(TILE_M, PING_PONG);
constexpr int SLABS = slabs_of_consumer(TILE_M, PING_PONG);
using Sums = Partial[SLABS][SLAB_SUMS];

constexpr int A_BYTES = TILE_M * ROW_BYTES;
constexpr int STAGE_BYTES = stage_bytes(TILE_M, TILE_N, B_K_MAJOR);

// C leaves in chunks of a warp's rows, through buffers of each warp's own.
constexpr int CHUNK_BYTES = WARP_ROWS * CHUNK_WIDTH;
constexpr int BUFFERS_OFFSET = STAGES * STAGE_BYTES;
constexpr int BARRIERS_OFFSET =
    BUFFERS_OFFSET + CHUNK_BUFFERS * chunk_buffer_bytes(CONSUMERS, CHUNK_WIDTH);
constexpr int MAILBOX_OFFSET = BARRIERS_OFFSET + BARRIER_BYTES,
              SCALES_OFFSET = MAILBOX_OFFSET + mailbox_bytes(GROUPED);
constexpr int STAGE_SCALE_BYTES = C_TRANSPOSED ? stage_scale_bytes(SCALING, TILE_N, TILE_M)
                                               : stage_scale_bytes(SCALING, TILE_M, TILE_N);

// The swizzle repeats every 1024 bytes.
extern __shared__ __align__(1024) uint8_t shared_memory[];

DEVICE uint32_t shared_address(int offset) {
    return __cvta_generic_to_shared(shared_memory) + offset;
}

// A place in the ring. `full` ends a phase when a stage has landed, and `empty` when every warp of
// the cluster has finished with it.
struct Stage {
    int index = 0, lap = 0;

    DEVICE uint32_t a() const {
        return shared_address(index * STAGE_BYTES);
    }
    DEVICE uint32_t b() const {
        return a() + A_BYTES;
    }
    DEVICE uint32_t full() const {
        return shared_address(BARRIERS_OFFSET + index * 8);
    }
    DEVICE uint32_t empty() const {
        return full() + STAGES * 8;
    }

    DEVICE void advance() {
        if (++index == STAGES)
            index = 0, lap ^= 1;
    }
    DEVICE void skip(unsigned count) {
        count += index;
        index = count % STAGES, lap ^= count / STAGES % 2;
    }
    DEVICE Stage following() const {
        Stage next = *this;
        next.advance();
        return next;
    }
};

DEVICE int lane_index() {
    return threadIdx.x % WARP_SIZE;
}

// A warp has finished with a stage.
DEVICE void release(uint32_t empty) {
    if (CLUSTER == 1 && lane_index() == 0)
        barrier_arrive(empty);
    if (CLUSTER > 1 && lane_index() < CLUSTER)
        barrier_arrive_at(empty, lane_index());
}

// Of a consumer warp's first slab, within the tile.
DEVICE int first_row_of(int warp) {
    return (PING_PONG ? 0 : warp / GROUP_WARPS * SLABS * SLAB_ROWS) +
           warp % GROUP_WARPS * WARP_ROWS;
}

// Each group of four lanes has two of the warp's rows.
DEVICE int row_in_warp(int group, int which) {
    return A_IN_REGISTERS ? group * 2 + which : group + which * 8;
}

// Where a lane's sum lies among its warp's.
DEVICE int row_of_sum(int sum) {
    return row_in_warp(lane_index() / 4, sum / 2 % 2);
}

DEVICE int column_of_sum(int sum) {
    return sum / 4 * 8 + lane_index() % 4 * 2 + sum % 2;
}

// The shuffle shows the compiler that it is the same across the warp.
DEVICE int warp_index() {
    return __shfl_sync(FULL_WARP, threadIdx.x / WARP_SIZE, 0);
}
