// Stream-K's fix-up, which joins the pieces of a tile. The cluster with the last piece adds the
// others in a fixed order, so results never vary. It waits only on earlier clusters, which are sure
// to be running.
#pragma once

#include "lib/kernels/wgmma/multiply.cuh"

using Quad = Vector<Partial, 4>;
constexpr int QUADS = SLABS * SLAB_SUMS / 4;

// Each warp has a slot and a flag of its own, and deals with the same warp of other clusters.
DEVICE int slot_of(int cluster, int warp) {
    return (cluster * CLUSTER + blockIdx.x % CLUSTER) * TILE_WARPS + warp % TILE_WARPS;
}

DEVICE void store_partials(Sums &sums, int warp, Quad *slots, uint32_t *flags) {
    const int slot = slot_of(cluster_index(), warp);
    Quad *own = slots + slot * QUADS * WARP_SIZE + lane_index();
    for_each_sum(sums, [&](Partial, int slab, int i) {
        if (i % 4 == 0)
            own[(slab * SLAB_SUMS + i) / 4 * WARP_SIZE] = {sums[slab][i], sums[slab][i + 1],
                                                           sums[slab][i + 2], sums[slab][i + 3]};
    });
    __syncwarp();
    if (lane_index() == 0)
        store_release(flags + slot, 1);
    __syncwarp();
}

DEVICE void add_partials(Sums &sums, int warp, int first_peer, const Quad *slots, uint32_t *flags) {
    // Each lane watches a flag, in loops that keep the warp together.
#pragma unroll 1
    for (int first = first_peer; first < cluster_index(); first += WARP_SIZE) {
        uint32_t *flag = flags + slot_of(min(first + lane_index(), cluster_index() - 1), warp);
        await_flags(flag);
        *flag = 0;
    }
    __syncwarp();
    // Small tiles leave registers to read several peers' sums at once.
    constexpr int AT_ONCE = MAX(1, 16 / QUADS);
#pragma unroll AT_ONCE
    for (int peer = first_peer; peer < cluster_index(); peer++) {
        const Quad *theirs = slots + slot_of(peer, warp) * QUADS * WARP_SIZE + lane_index();
        Quad quad;
        for_each_sum(sums, [&](Partial &sum, int slab, int i) {
            if (i % 4 == 0)
                quad = theirs[(slab * SLAB_SUMS + i) / 4 * WARP_SIZE];
            sum += quad.at[i % 4];
        });
    }
}
