// tiled: the block copies a tile of A and one of B into shared memory, and all its threads work
// from those. An element that comes from global memory once is used TILE_N or TILE_M times.
//
// Block: a thread for each element of the TILE_M x TILE_N tile. K advances by TILE_K.
#include "lib/kernels/plain_tile.cuh"

// A transposed operand is written down the columns, which padding spreads over the banks.
struct Tiles {
    Sum a[TILE_M][TILE_K + A_PADDING];
    Sum b[TILE_K][TILE_N + B_PADDING];
};

extern "C" __global__ void __launch_bounds__(THREADS) tiled(const __grid_constant__ Gemm gemm) {
    const auto &[a, b, c, shape] = gemm;
    Tiles &tiles = shared_as<Tiles>();
    const Corner corner = tile_corner(shape, blockIdx.x);
    const MatrixView<A_TRANSPOSED> a_matrix(a, shape.a, corner.item, shape.m, shape.k);
    const MatrixView<B_TRANSPOSED> b_matrix(b, shape.b, corner.item, shape.k, shape.n);
    const int y = threadIdx.x / TILE_N, x = threadIdx.x % TILE_N;

    Sum sum = 0;
    for (int first_k = 0; first_k < shape.k; first_k += TILE_K) {
        load_tile<TILE_K>(tiles.a, a_matrix, corner.row, first_k);
        load_tile<TILE_N>(tiles.b, b_matrix, first_k, corner.column);
        __syncthreads(); // nobody reads the tiles until all have written them
#pragma unroll 32
        for (int k = 0; k < TILE_K; k++)
            sum += tiles.a[y][k] * tiles.b[k][x];
        __syncthreads(); // nobody overwrites them until all have read them
    }
    store_in_tile(c, shape, corner, y, x, sum);
}
