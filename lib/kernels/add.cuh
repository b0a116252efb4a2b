// add: C = A + B, which is all memory traffic.
//
// With STREAMS, the three are dense and have one layout, so the batch is one long array of which
// each thread takes VECTOR elements. Otherwise a block takes a TILE_M x TILE_N tile, and passes A
// and B through shared memory so as to read each in the order in which it is stored.
#include "lib/kernels/plain_tile.cuh"

#if STREAMS

extern "C" __global__ void __launch_bounds__(THREADS) add(const __grid_constant__ Gemm gemm) {
    const auto &[a, b, c, shape] = gemm;
    const int64_t count = (int64_t)shape.m * shape.n * shape.batch;
    const int64_t first = ((int64_t)blockIdx.x * THREADS + threadIdx.x) * VECTOR;
    await_previous_kernel();
    if (first + VECTOR > count) {
        for (int64_t i = first; i < count; i++)
            store_result(shape, widen(a[i]) + widen(b[i]), &c[i]);
        return;
    }
    const auto x = *(const Vector<In, VECTOR> *)&a[first];
    const auto y = *(const Vector<In, VECTOR> *)&b[first];
    Vector<Sum, VECTOR> sums;
#pragma unroll
    for (int i = 0; i < VECTOR; i++)
        sums.at[i] = widen(x.at[i]) + widen(y.at[i]);
    auto &elements = *(Vector<Out, VECTOR> *)&c[first];
    elements = results(shape, sums, READS_C ? elements : Vector<Out, VECTOR>{});
}

#else

// The odd pitch spreads a column over the banks.
struct Tiles {
    Sum a[TILE_M][TILE_N | 1], b[TILE_M][TILE_N | 1];
};

extern "C" __global__ void __launch_bounds__(THREADS) add(const __grid_constant__ Gemm gemm) {
    const auto &[a, b, c, shape] = gemm;
    Tiles &tiles = shared_as<Tiles>();
    const Corner corner = tile_corner(shape, blockIdx.x);
    await_previous_kernel();
    load_tile<TILE_N>(tiles.a, MatrixView<A_TRANSPOSED>(a, shape.a, corner.item, shape.m, shape.n),
                      corner.row, corner.column);
    load_tile<TILE_N>(tiles.b, MatrixView<B_TRANSPOSED>(b, shape.b, corner.item, shape.m, shape.n),
                      corner.row, corner.column);
    __syncthreads();
    for (int i = threadIdx.x; i < TILE_M * TILE_N; i += THREADS) {
        const int y = i / TILE_N, x = i % TILE_N;
        store_in_tile(c, shape, corner, y, x, tiles.a[y][x] + tiles.b[y][x]);
    }
}

#endif
