// Wrong: the block is too large, and nothing checks the launch.
#include "plain_kernel.cuh"

extern "C" void solve(const float *A, const float *B, float *C, int M, int N, int K) {
    plain_kernel<<<dim3((N + 63) / 64, (M + 63) / 64), dim3(64, 64)>>>(A, B, C, M, N, K);
}
