// Unrolled by four, with no thought for a remainder.
//
//   gemmbench -k examples/faulty/dropped_tail.cu -s 250
__global__ void unrolled(const float *a, const float *b, float *c, int m, int n, int k) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    const int column = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < m && column < n) {
        float sum = 0;
        for (int step = 0; step < k / 4; step++)
            for (int i = 4 * step; i < 4 * step + 4; i++)
                sum += a[row * k + i] * b[i * n + column];
        c[row * n + column] = sum;
    }
}
