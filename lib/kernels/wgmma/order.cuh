// Which pieces of which tiles a block computes. Its producer and consumers each walk the same list.
#pragma once

#include "lib/kernels/wgmma/tile.cuh"

struct Piece {
    int item, row, column; // of this block's corner of C
    int first, end;        // k-steps along K
    int first_peer;        // if end is the last k-step: the cluster that holds k-step 0
    int group, ragged_end; // for groups: whose rows it has, and where they end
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

// Where the rows and the columns that a piece may store end.
DEVICE int row_end(const Shape &shape, int ragged_end) {
    return GROUPED && !C_TRANSPOSED ? ragged_end : shape.m;
}

DEVICE int column_end(const Shape &shape, int ragged_end) {
    return GROUPED && C_TRANSPOSED ? ragged_end : shape.n;
}

// How far down and across a tile lies, if they are taken column by column within bands of rows.
DEVICE uint2 place_in_bands(unsigned index, int down, int across, int band_height) {
    const unsigned per_band = band_height * across, band = index / per_band;
    index -= band * per_band;
    const unsigned top = band * band_height, height = min(band_height, down - top);
    const unsigned step = index / height;
    // Each band starts where the last ended, on columns of B that are still in the cache.
    return {top + index - step * height, band % 2 ? across - 1 - step : step};
}

// A cluster's part of the k-steps that stream-K deals out.
class Share {
    int end;

  public:
    DEVICE explicit Share(const TileOrder &order)
        : end(min((cluster_index() + 1) * order.share, order.stream_k_steps)) {}

    // Backwards, so that the piece which a later cluster waits for is done first.
    DEVICE bool next(const TileOrder &order, unsigned &tile, Piece &piece) {
        const int start = cluster_index() * order.share;
        if (!STREAM_K || end <= start)
            return false;
        tile = (end - 1U) / order.k_steps;
        const int tile_start = tile * order.k_steps;
        piece.first = max(start - tile_start, 0), piece.end = end - tile_start;
        piece.first_peer = (unsigned)tile_start / order.share;
        end = tile_start;
        tile += order.whole_tiles;
        return true;
    }
};

// The clusters take tiles in turn.
class EvenWalk {
    const TileOrder &order;
    unsigned tile = cluster_index();
    Share share;

    DEVICE void locate(unsigned index, Piece &piece) const {
        const unsigned per_item = order.tiles_down * order.tiles_across;
        piece.item = index / per_item;
        const uint2 at = place_in_bands(index - piece.item * per_item, order.tiles_down,
                                        order.tiles_across, order.band_height);
        piece.row = (at.x * CLUSTER_M + rank_down()) * TILE_M;
        piece.column = ((int)at.y * CLUSTER_N + rank_across()) * TILE_N;
    }

  public:
    DEVICE explicit EvenWalk(const TileOrder &order) : order(order), share(order) {}

    DEVICE bool next(Piece &piece) {
        unsigned index = tile;
        if (tile < order.whole_tiles) {
            piece.first = 0, piece.end = order.k_steps;
            tile += gridDim.x / CLUSTER;
        } else if (!share.next(order, index, piece)) {
            return false;
        }
        locate(index, piece);
        return true;
    }
};
