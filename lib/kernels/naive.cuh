// naive: one thread for each element of C. Neighbouring threads take neighbouring rows, so each
// load of A, and each store, touches 32 places that lie a whole row apart.
//
// Block: TILE_M x TILE_N threads, x along the rows.
#include "lib/kernels/direct.cuh"

extern "C" __global__ void __launch_bounds__(TILE_M *TILE_N)
    naive(const __grid_constant__ Gemm gemm) {
    const Corner corner = tile_corner(gemm.shape, blockIdx.x);
    compute_element(gemm, corner.item, corner.row + threadIdx.x, corner.column + threadIdx.y);
}
