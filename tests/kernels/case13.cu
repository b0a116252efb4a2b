constexpr int kTile = 8;

__global__ void dgemmTiles(const double *a, const double *b, double *c, int m, int n, int k) {
    __shared__ double bufA[kTile][kTile];
    __shared__ double bufB[kTile][kTile];

    const int tr = threadIdx.y, tc = threadIdx.x;
    const int gr = blockIdx.y * kTile + tr;
    const int gc = blockIdx.x * kTile + tc;

    double value = 0.0;
    for (int phase = 0; phase < kTile; ++phase) {
        const int ka = phase * kTile + tc;
        const int kb = phase * kTile + tr;
        bufA[tr][tc] = (gr < m && ka < k) ? a[gr * k + ka] : 0.0;
        bufB[tr][tc] = (kb < k && gc < n) ? b[kb * n + gc] : 0.0;
        __syncthreads();
        for (int p = 0; p < kTile; ++p)
            value += bufA[tr][p] * bufB[p][tc];
        __syncthreads();
    }
    if (gr < m && gc < n)
        c[gr * n + gc] = value;
}
