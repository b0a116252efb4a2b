// One tiled kernel, with the slip that -D SLIP=... picks.
enum {
    NONE,
    SHARED_SWAP,
    SHORT_INNER,
    KEPT_PARTIAL,
    STUCK_TILE,
    NO_PADDING,
    PLUS_FOR_TIMES,
    ONE_BASED,
    EARLY_RETURN
};

__global__ void tiles(const float *A, const float *B, float *C, int M, int N, int K) {
    __shared__ float sa[32][32], sb[32][32];
    const int tx = threadIdx.x, ty = threadIdx.y;
    const int gy = blockIdx.y * 32 + ty, gx = blockIdx.x * 32 + tx;
    if (SLIP == EARLY_RETURN && (gy >= M || gx >= N))
        return;
    float whole = 0, part = 0;
    for (int t = 0; t < K; t += 32) {
        if (SLIP != NO_PADDING)
            sa[ty][tx] = sb[ty][tx] = 0;
        __syncthreads();
        if (gy < M && t + tx < K)
            sa[ty][tx] = A[gy * K + (SLIP == STUCK_TILE ? 0 : t) + tx];
        if (gx < N && t + ty < K)
            (SLIP == SHARED_SWAP ? sb[tx][ty] : sb[ty][tx]) = B[(t + ty) * N + gx];
        __syncthreads();
        if (SLIP != KEPT_PARTIAL)
            part = 0;
        for (int e = 0; e < 32 - (SLIP == SHORT_INNER); e++)
            part += SLIP == PLUS_FOR_TIMES ? sa[ty][e] + sb[e][tx] : sa[ty][e] * sb[e][tx];
        whole += part;
        __syncthreads();
    }
    if (gy < M && gx < N)
        C[gy * N + gx - (SLIP == ONE_BASED)] = whole;
}
