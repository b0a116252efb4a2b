// coalesced: `naive` with x and y exchanged. Neighbouring threads take neighbouring columns, so a
// warp shares one element of A, and its loads of B and its stores each merge into one request.
// A transposed B undoes that for the loads; it takes `tiled` to read every layout in order.
//
// Block: TILE_N x TILE_M threads, x along the columns.
#include "lib/kernels/direct.cuh"

extern "C" __global__ void __launch_bounds__(TILE_M *TILE_N)
    coalesced(const __grid_constant__ Gemm gemm) {
    const Corner corner = tile_corner(gemm.shape, blockIdx.x);
    compute_element(gemm, corner.item, corner.row + threadIdx.y, corner.column + threadIdx.x);
}
