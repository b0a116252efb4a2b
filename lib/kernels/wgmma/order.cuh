// Which pieces of which tiles a block computes. Its producer and consumers each walk the same list.
#pragma once

#include "lib/kernels/wgmma/tile.cuh"

struct Piece {
    int item, row, column; // of this block's corner of C
    int first, end;        // k-steps along K
    int first_peer;        // if end is the last k-step: the cluster that holds k-step 0
};

DEVICE int cluster_index() {
    return blockIdx.x / CLUSTER;
}

DEVICE int rank_down() {
    return blockIdx.x % CLUSTER_M;
}

DEVICE int rank_across() {
    return blockIdx.x / CLUSTER_M % CLUSTER_N;
}

class Walk {
    const TileOrder &order;
    unsigned tile = cluster_index();
    int share_end;

    DEVICE void locate(unsigned index, Piece &piece) const {
        const unsigned per_item = order.tiles_down * order.tiles_across;
        piece.item = index / per_item;
        index -= piece.item * per_item;
        const unsigned per_band = order.band_height * order.tiles_across, band = index / per_band;
        index -= band * per_band;
        const unsigned top = band * order.band_height,
                       height = min(order.band_height, order.tiles_down - top);
        const unsigned step = index / height;
        // Each band starts where the last ended, on columns of B that are still in the cache.
        const int across = band % 2 ? order.tiles_across - 1 - step : step;
        piece.row = ((top + index - step * height) * CLUSTER_M + rank_down()) * TILE_M;
        piece.column = (across * CLUSTER_N + rank_across()) * TILE_N;
    }

  public:
    DEVICE explicit Walk(const TileOrder &order)
        : order(order), share_end(min((cluster_index() + 1) * order.share, order.stream_k_steps)) {}

    DEVICE bool next(Piece &piece) {
        unsigned index = tile;
        if (tile < order.whole_tiles) {
            piece.first = 0, piece.end = order.k_steps;
            tile += gridDim.x / CLUSTER;
        } else {
            // Backwards, so that the piece which a later cluster waits for is done first.
            const int share_start = cluster_index() * order.share;
            if (!STREAM_K || share_end <= share_start)
                return false;
            index = (share_end - 1U) / order.k_steps;
            const int tile_start = index * order.k_steps;
            piece.first = max(share_start - tile_start, 0), piece.end = share_end - tile_start;
            piece.first_peer = (unsigned)tile_start / order.share;
            share_end = tile_start;
            index += order.whole_tiles;
        }
        locate(index, piece);
        return true;
    }
};
