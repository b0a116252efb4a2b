// Wrong: the kernel is written for any size, but its grid is rounded down.
#include "plain_kernel.cuh"

void solve(const float *A, const float *B, float *C, int M, int N, int K) {
    plain_kernel<<<dim3(N / 16, M / 16), dim3(16, 16)>>>(A, B, C, M, N, K);
}
