#define BLK 16

__global__ void gemm_shared(const float *matA, const float *matB, float *matC, int rowsA, int colsA,
                            int colsB) {
    __shared__ float cacheA[BLK * BLK];
    __shared__ float cacheB[BLK * BLK];

    int slot = threadIdx.y * BLK + threadIdx.x;
    int r = blockIdx.y * BLK + threadIdx.y;
    int c = blockIdx.x * BLK + threadIdx.x;
    int chunks = colsA / BLK;

    float out = 0.0f;
    for (int h = 0; h < chunks; h++) {
        int ca = h * BLK + threadIdx.x;
        int rb = h * BLK + threadIdx.y;
        cacheA[slot] = (r < rowsA && ca < colsA) ? matA[r * colsA + ca] : 0.0f;
        cacheB[slot] = (rb < colsA && c < colsB) ? matB[rb * colsB + c] : 0.0f;
        __syncthreads();
        for (int w = 0; w < BLK; w++)
            out += cacheA[threadIdx.y * BLK + w] * cacheB[w * BLK + threadIdx.x];
        __syncthreads();
    }
    if (r < rowsA && c < colsB)
        matC[r * colsB + c] = out;
}
