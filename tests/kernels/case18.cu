#define TS 16

// All three dimensions are multiples of TS.
__global__ void tile_mul(int *c, const int *a, const int *b, int aCols, int bCols) {
    __shared__ int aPart[TS][TS];
    __shared__ int bPart[TS][TS];

    const int x = threadIdx.x, y = threadIdx.y;
    const int outRow = blockIdx.y * TS + y;
    const int outCol = blockIdx.x * TS + x;

    int result = 0;
    for (int off = 0; off < aCols; off += TS) {
        aPart[y][x] = a[outRow * aCols + off + x];
        bPart[y][x] = b[(off + x) * bCols + outCol];
        __syncthreads();
        for (int s = 0; s < TS; s++)
            result += aPart[y][s] * bPart[s][x];
        __syncthreads();
    }
    c[outRow * bCols + outCol] = result;
}
