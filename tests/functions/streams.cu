// One right and one wrong, whose grid has its sides exchanged. A stream, and checks that exit.
#include "plain_kernel.cuh"

#define CHECK(call) ((call) == cudaSuccess ? (void)0 : exit(1))

namespace ops {
template <typename T>
void covering(const T *A, const T *B, T *C, int M, int N, int K, cudaStream_t stream = 0) {
    plain_kernel<<<blocks_for(M, N), dim3(16, 16), 0, stream>>>(A, B, C, M, N, K);
    CHECK(cudaDeviceSynchronize());
}
} // namespace ops

static void turned(const float *A, const float *B, float *C, int M, int N, int K) {
    plain_kernel<<<blocks_for(N, M), dim3(16, 16)>>>(A, B, C, M, N, K);
}
