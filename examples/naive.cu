// A kernel to start from: one thread for each element of C.
//
//   gemmbench -k examples/naive.cu
__global__ void naive(const float *a, const float *b, float *c, int m, int n, int k) {
    const size_t row = blockIdx.y * blockDim.y + threadIdx.y;
    const size_t column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m || column >= n)
        return;
    float sum = 0;
    for (size_t i = 0; i < k; i++)
        sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = sum;
}
