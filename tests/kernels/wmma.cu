#include <mma.h>
using namespace nvcuda::wmma;

#ifndef SUM
#define SUM half
#endif

__global__ void warp_gemm(const half *a, const half *b, SUM *c, int m, int n, int k) {
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, row_major> right;
    fragment<accumulator, 16, 16, 16, SUM> sum;
    fill_fragment(sum, 0.0f);
    for (int step = 0; step < k; step += 16) {
        load_matrix_sync(left, a + blockIdx.y * 16 * k + step, k);
        load_matrix_sync(right, b + step * n + blockIdx.x * 16, n);
        mma_sync(sum, left, right, sum);
    }
    store_matrix_sync(c + (blockIdx.y * n + blockIdx.x) * 16, sum, n, mem_row_major);
}
