// A warp for each element of C, whose lanes add their parts in shared memory.
__global__ void warp_sum(const float *a, const float *b, float *c, int m, int n, int k) {
    __shared__ float parts[32];
    const int lane = threadIdx.x, row = blockIdx.y, column = blockIdx.x;
    parts[lane] = 0;
    for (int l = lane; l < k; l += 32)
        parts[lane] += a[row * k + l] * b[l * n + column];
    __syncthreads();
    if (lane < 16)
        for (int distance = 16; distance > 0; distance /= 2)
            parts[lane] += parts[lane + distance];
    if (lane == 0)
        c[row * n + column] = parts[0];
}
