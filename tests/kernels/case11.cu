#include <cuda_fp16.h>

extern "C" __global__ void gemm_f32(const float *x, const float *w, float *y, int m, int n, int k) {
    const int col = threadIdx.x + blockDim.x * blockIdx.x;
    const int row = threadIdx.y + blockDim.y * blockIdx.y;
    if (row >= m || col >= n)
        return;

    __half partial = __float2half(0.0f);
    for (int i = 0; i < k; ++i) {
        const float term = x[row * k + i] * w[i * n + col];
        partial = partial + __float2half(term);
    }
    y[row * n + col] = __half2float(partial);
}
