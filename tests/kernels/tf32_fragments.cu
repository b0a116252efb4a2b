#include <mma.h>

using namespace nvcuda::wmma;
template <class Use> using Factor = fragment<Use, 16, 16, 8, precision::tf32, row_major>;

__global__ void warps(const float *A, const float *B, float *C, int M, int N, int K) {
    Factor<matrix_a> a;
    Factor<matrix_b> b;
    fragment<accumulator, 16, 16, 8, float> sums;
    fill_fragment(sums, 0);
    for (int k = 0; k < K; k += 8) {
        load_matrix_sync(a, A + blockIdx.y * 16 * K + k, K);
        load_matrix_sync(b, B + k * N + blockIdx.x * 16, N);
        for (int i = 0; i < a.num_elements; i++) {
            a.x[i] = __float_to_tf32(a.x[i]);
            b.x[i] = __float_to_tf32(b.x[i]);
        }
        mma_sync(sums, a, b, sums);
    }
    store_matrix_sync(C + blockIdx.y * 16 * N + blockIdx.x * 16, sums, N, mem_row_major);
}

void multiply(const float *A, const float *B, float *C, int M, int N, int K) {
    warps<<<dim3(N / 16, M / 16), 32>>>(A, B, C, M, N, K);
}
