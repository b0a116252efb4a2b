__global__ void dot4(const float *A, const float *Bt, float *C, int M, int N, int K) {
    const int m = blockIdx.y * blockDim.y + threadIdx.y, n = blockIdx.x * blockDim.x + threadIdx.x;
    const float4 *a = (const float4 *)(A + m * K), *b = (const float4 *)(Bt + n * K);
    float4 s = {};
    for (int q = 0; q < K / 4; q++) {
        const float4 x = a[q], y = b[q];
        s = {s.x + x.x * y.x, s.y + x.y * y.y, s.z + x.z * y.z, s.w + x.w * y.w};
    }
    C[m * N + n] = (s.x + s.y) + (s.z + s.w);
}
