#include <cuda_bf16.h>
using bf16 = __nv_bfloat16;

__global__ void brain(const bf16 *A, const bf16 *B, bf16 *C, int M, int N, int K) {
    const int2 p =
        make_int2(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y);
    if (p.y >= M || p.x >= M)
        return;
    float wide = 0;
    for (int z = 0; z != K; ++z)
        wide += float(A[p.y * K + z]) * float(B[z * N + p.x]);
    C[p.y * N + p.x] = wide;
}
