// Wrong: B's copy counts elements, not bytes.
#include "plain_kernel.cuh"

void matmul(const float *A, const float *B, float *C, int n) {
    const size_t bytes = sizeof(float) * n * n;
    float *a, *b, *c;
    cudaMalloc(&a, bytes);
    cudaMalloc(&b, bytes);
    cudaMalloc(&c, bytes);
    cudaMemcpy(a, A, bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(b, B, n * n, cudaMemcpyHostToDevice);
    plain_kernel<<<blocks_for(n, n), dim3(16, 16)>>>(a, b, c, n, n, n);
    cudaMemcpy(C, c, bytes, cudaMemcpyDeviceToHost);
    cudaFree(a);
    cudaFree(b);
    cudaFree(c);
}
