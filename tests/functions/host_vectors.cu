// Right. Vectors in, a vector out, through managed memory.
#include "plain_kernel.cuh"

#include <algorithm>
#include <vector>

std::vector<float> gpu_matmul(const std::vector<float> &A, const std::vector<float> &B, int M,
                              int N, int K) {
    float *a;
    cudaMallocManaged(&a, (A.size() + B.size() + M * N) * sizeof(float));
    float *b = std::copy(A.begin(), A.end(), a), *c = std::copy(B.begin(), B.end(), b);
    plain_kernel<<<blocks_for(M, N), dim3(16, 16)>>>(a, b, c, M, N, K);
    cudaDeviceSynchronize();
    std::vector<float> C(c, c + M * N);
    cudaFree(a);
    return C;
}
