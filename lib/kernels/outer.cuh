// outer: each thread keeps THREAD_M x THREAD_N sums in registers. For each k it reads a short
// column of A and a short row of B, and adds their outer product: at 8 x 8 that is 64 multiply-adds
// for 16 reads of shared memory, where `tiled` gets one for two. C is written once, at the end.
//
// Block: (TILE_M / THREAD_M) x (TILE_N / THREAD_N) threads. K advances by TILE_K.
#include "lib/kernels/plain_tile.cuh"

constexpr int THREADS_ACROSS = TILE_N / THREAD_N;

// A is held transposed, so that a thread's column of it lies side by side.
struct Tiles {
    Sum a[TILE_K][TILE_M + A_PADDING];
    Sum b[TILE_K][TILE_N + B_PADDING];
};

extern "C" __global__ void __launch_bounds__(THREADS) outer(const __grid_constant__ Gemm gemm) {
    const auto &[a, b, c, shape] = gemm;
    Tiles &tiles = shared_as<Tiles>();
    const Corner corner = tile_corner(shape, blockIdx.x);
    const MatrixView<!A_TRANSPOSED> a_transpose(a, shape.a, corner.item, shape.k, shape.m);
    const MatrixView<B_TRANSPOSED> b_matrix(b, shape.b, corner.item, shape.k, shape.n);
    // A thread's columns lie THREADS_ACROSS apart, so that neighbours read neighbouring banks.
    const int y = threadIdx.x / THREADS_ACROSS * THREAD_M, x = threadIdx.x % THREADS_ACROSS;

    Sum sums[THREAD_M][THREAD_N] = {};
    for (int first_k = 0; first_k < shape.k; first_k += TILE_K) {
        load_tile<TILE_M>(tiles.a, a_transpose, first_k, corner.row);
        load_tile<TILE_N>(tiles.b, b_matrix, first_k, corner.column);
        __syncthreads();
#pragma unroll 8
        for (int k = 0; k < TILE_K; k++)
#pragma unroll
            for (int i = 0; i < THREAD_M; i++)
#pragma unroll
                for (int j = 0; j < THREAD_N; j++)
                    sums[i][j] += tiles.a[k][y + i] * tiles.b[k][x + j * THREADS_ACROSS];
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < THREAD_M; i++)
#pragma unroll
        for (int j = 0; j < THREAD_N; j++)
            store_in_tile(c, shape, corner, y + i, x + j * THREADS_ACROSS, sums[i][j]);
}
