const int SIDE = 32;

// Square matrices; Width is a multiple of SIDE.
__global__ void SquareProduct(float *X, float *Y, float *Z, int Width) {
    __shared__ float xs[SIDE][SIDE];
    __shared__ float ys[SIDE][SIDE];

    int lx = threadIdx.x, ly = threadIdx.y;
    int x = blockIdx.x * SIDE + lx;
    int y = blockIdx.y * SIDE + ly;
    float dot = 0;

    for (int base = 0; base < Width; base += SIDE) {
        xs[ly][lx] = X[y * Width + base + lx];
        ys[ly][lx] = Y[(base + ly) * Width + x];

        for (int e = 0; e < SIDE; e++)
            dot += xs[ly][e] * ys[e][lx];
        __syncthreads();
    }
    Z[y * Width + x] = dot;
}
