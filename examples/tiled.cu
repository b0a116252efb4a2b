// Tiles in shared memory, with a SHARE x SHARE patch of C in each thread's registers.
//
//   gemmbench -k examples/tiled.cu --block 16x16 --tile 16,32,64,128
constexpr int THREADS = 16, TILE = GB_TILE_M, DEPTH = 16, SHARE = TILE / THREADS;
static_assert(GB_TILE_N == TILE && TILE % THREADS == 0, "the tile is a square of whole patches");

__global__ void __launch_bounds__(THREADS *THREADS)
    tiled(const float *a, const float *b, float *c, int m, int n, int k) {
    __shared__ float a_tile[TILE][DEPTH], b_tile[DEPTH][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const size_t top = blockIdx.y * TILE + y, left = blockIdx.x * TILE + x;

    float sums[SHARE][SHARE] = {};
    for (size_t start = 0; start < k; start += DEPTH) {
        for (int i = 0; i < TILE; i += THREADS) {
            a_tile[y + i][x] = top + i < m && start + x < k ? a[(top + i) * k + start + x] : 0;
            b_tile[y][x + i] = left + i < n && start + y < k ? b[(start + y) * n + left + i] : 0;
        }
        __syncthreads();
        for (int depth = 0; depth < DEPTH; depth++)
            for (int i = 0; i < SHARE; i++)
                for (int j = 0; j < SHARE; j++)
                    sums[i][j] += a_tile[y + i * THREADS][depth] * b_tile[depth][x + j * THREADS];
        __syncthreads();
    }
    for (int i = 0; i < SHARE; i++)
        for (int j = 0; j < SHARE; j++)
            if (top + i * THREADS < m && left + j * THREADS < n)
                c[(top + i * THREADS) * n + left + j * THREADS] = sums[i][j];
}
