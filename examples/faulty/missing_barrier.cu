// Often gives the right answer, and still has a race.
//
//   gemmbench -k examples/faulty/missing_barrier.cu -s 250
constexpr int TILE = 16;

__global__ void tiled(const float *a, const float *b, float *c, int n) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int x = threadIdx.x, column = blockIdx.x * TILE + x;
    const int y = threadIdx.y, row = blockIdx.y * TILE + y;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        a_tile[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
        b_tile[y][x] = column < n && start + y < n ? b[(start + y) * n + column] : 0;
        __syncthreads();
        for (int i = 0; i < TILE; i++)
            sum += a_tile[y][i] * b_tile[i][x];
    }
    if (row < n && column < n)
        c[row * n + column] = sum;
}
