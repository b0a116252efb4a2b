__global__ void viaShared(const float *f, const float *g, float *h, int dim) {
    __shared__ float running[16][16];
    volatile float &mine = running[threadIdx.y][threadIdx.x];
    const float *line = f + (blockIdx.y * 16 + threadIdx.y) * dim;
    const int across = blockIdx.x * 16 + threadIdx.x;
    for (int w = 0; w < dim; w++)
        mine = mine + line[w] * g[w * dim + across];
    h[line - f + across] = mine;
}
