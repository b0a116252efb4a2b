// The tiles of a grouped product, whose groups' sizes only the device knows.
//
// The side of C that has the groups' rows is the ragged one. If C is transposed, that is the
// instruction's N, so a group is cut into tiles of nearly one width, which cost only what they
// hold. Since tiles then differ, clusters claim them as they become free. One warp of each cluster,
// its scheduler, does that, and posts each piece in all of its blocks.
#pragma once

#include "lib/kernels/wgmma/order.cuh"

constexpr int RAGGED_TILE = C_TRANSPOSED ? TILE_N : TILE_M;
static_assert(!GROUPED || (C_TRANSPOSED ? CLUSTER_N : CLUSTER_M) == 1);

// Numbers the tiles group by group. It takes a whole warp, each of whose lanes has a run of groups.
class GroupTiles {
    const Shape &shape;
    const TileOrder &order;
    const int run = CEIL_DIV(shape.groups, WARP_SIZE);
    unsigned run_end; // the tile after this lane's run

    // Whatever the array holds, a group lies within C.
    DEVICE int start_of(int group) const {
        const int end = group ? shape.group_ends[min(group, shape.groups) - 1] : 0;
        return min(max(end, 0), C_TRANSPOSED ? shape.n : shape.m);
    }

    DEVICE unsigned tiles_beside() const {
        return C_TRANSPOSED ? order.tiles_down : order.tiles_across;
    }

    DEVICE unsigned tiles_of(int group) const {
        const unsigned rows = max(start_of(group + 1) - start_of(group), 0);
        return CEIL_DIV(rows, RAGGED_TILE) * tiles_beside();
    }

    static DEVICE unsigned running_total(unsigned count) {
#pragma unroll
        for (int distance = 1; distance < WARP_SIZE; distance *= 2) {
            const unsigned lower = __shfl_up_sync(FULL_WARP, count, distance);
            count += lane_index() >= distance ? lower : 0;
        }
        return count;
    }

    // The lane whose tiles include `index`, which then counts from that lane's first.
    static DEVICE int find(unsigned running_total, unsigned &index) {
        const int lane = __popc(__ballot_sync(FULL_WARP, running_total <= index));
        const unsigned before = __shfl_sync(FULL_WARP, running_total, lane - 1);
        index -= lane ? before : 0;
        return lane;
    }

  public:
    DEVICE GroupTiles(const Shape &shape, const TileOrder &order) : shape(shape), order(order) {
        unsigned tiles = 0;
#pragma unroll 4
        for (int i = 0; i < run; i++)
            tiles += tiles_of(lane_index() * run + i);
        run_end = running_total(tiles);
    }

    DEVICE unsigned count() const {
        return __shfl_sync(FULL_WARP, run_end, WARP_SIZE - 1);
    }

    // For the cluster's first block.
    DEVICE void locate(unsigned index, Piece &piece) const {
        int group = find(run_end, index) * run;
        if (run > 1)
            group += find(running_total(tiles_of(group + lane_index())), index);
        const unsigned start = start_of(group), rows = start_of(group + 1) - start;
        const unsigned tiles = CEIL_DIV(rows, RAGGED_TILE);
        const uint2 at = place_in_bands(index, tiles, tiles_beside(), order.band_height);
        constexpr unsigned UNIT = C_TRANSPOSED ? WIDTH_STEP : TILE_M;
        const unsigned units = CEIL_DIV(rows, UNIT), each = units / tiles, spare = units % tiles;
        const auto edge = [&](unsigned tile) {
            return start + min((tile * each + min(tile, spare)) * UNIT, rows);
        };
        piece.group = group;
        piece.row = C_TRANSPOSED ? at.y * CLUSTER_M * TILE_M : edge(at.x);
        piece.column = C_TRANSPOSED ? edge(at.x) : at.y * CLUSTER_N * TILE_N;
        piece.ragged_end = edge(at.x + 1);
    }
};

// A block's mailbox holds one piece. All who read it tell the cluster's first block when they have.
struct Mailbox {
    static constexpr int READERS = CLUSTER * (CONSUMER_WARPS + 1 + (SCALING == SCALING_BLOCK));
    static constexpr int PIECE_OFFSET = MAILBOX_OFFSET + 16;

    static DEVICE uint32_t full() {
        return shared_address(MAILBOX_OFFSET);
    }
    static DEVICE uint32_t empty() {
        return full() + 8;
    }
    static DEVICE int4 *words() {
        return (int4 *)(shared_memory + PIECE_OFFSET);
    }

    static DEVICE void post(const Piece &piece) {
        const int4 place = {piece.group, piece.row, piece.column, piece.ragged_end},
                   k_steps = {piece.first, piece.end, piece.first_peer};
        if (CLUSTER == 1 && lane_index() == 0) {
            words()[0] = place, words()[1] = k_steps;
            barrier_arrive(full());
        }
        if (CLUSTER > 1 && lane_index() < CLUSTER)
            send_to_block(lane_index(), shared_address(PIECE_OFFSET), place, k_steps, full());
    }
};

class GroupWalk {
    int lap = 0;

  public:
    DEVICE explicit GroupWalk(const TileOrder &) {}

    DEVICE bool next(Piece &piece) {
        barrier_await(Mailbox::full(), lap);
        lap ^= 1;
        const int4 place = Mailbox::words()[0], k_steps = Mailbox::words()[1];
        piece = {0,
                 place.y + rank_down() * TILE_M,
                 place.z + rank_across() * TILE_N,
                 k_steps.x,
                 k_steps.y,
                 k_steps.z,
                 place.x,
                 place.w};
        // Testing both words also waits for them, before the mailbox is given back.
        return (piece.end != 0) & (piece.ragged_end != 0);
    }
};

// One thread of each reader calls this for each piece. The next is claimed once all have.
DEVICE void ask_for_next_piece() {
    if (GROUPED && CLUSTER == 1)
        barrier_arrive(Mailbox::empty());
    if (GROUPED && CLUSTER > 1)
        barrier_arrive_at(Mailbox::empty(), 0);
}

// The same for a reader that is a whole warp.
DEVICE void ask_as_warp() {
    if (GROUPED)
        __syncwarp();
    if (GROUPED && lane_index() == 0)
        ask_for_next_piece();
}

// `claims` starts as zero. Each whole tile is followed by a claim, and the last leaves it zero
// again.
DEVICE void schedule_groups(const Shape &shape, const TileOrder &planned, uint32_t *claims) {
    const GroupTiles tiles(shape, planned);
    const int clusters = gridDim.x / CLUSTER;
    const TileOrder order = order_of_groups(planned, tiles.count(), clusters);
    unsigned index = cluster_index();
    Share share(order);
    for (int lap = 0;; lap ^= 1) {
        Piece piece = {};
        piece.end = order.k_steps;
        const bool is_whole = index < order.whole_tiles;
        if (!is_whole && !share.next(order, index, piece))
            return Mailbox::post({});
        tiles.locate(index, piece);
        Mailbox::post(piece);
        barrier_await(Mailbox::empty(), lap);
        if (is_whole && lane_index() == 0)
            index = clusters + atomicInc(claims, order.whole_tiles - 1);
        index = __shfl_sync(FULL_WARP, index, 0);
    }
}

#if GROUPED
using Walk = GroupWalk;
#else
using Walk = EvenWalk;
#endif
