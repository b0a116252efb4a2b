__global__ void slices(const float *a, const float *b, float *c, int m, int n, int k) {
    const int at = (blockIdx.y * 16 + threadIdx.y) * n + blockIdx.x * 16 + threadIdx.x;
    float slice = 0;
    for (int d = blockIdx.z; d < k; d += gridDim.z)
        slice += a[at / n * k + d] * b[d * n + at % n];
#ifdef ATOMIC
    atomicAdd(c + at, slice);
#else
    c[at] += slice;
#endif
}
