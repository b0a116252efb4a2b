// Kernels that take no sizes.
#define MATRICES const float *A, const float *B, float *C

template <int SIDE, int DEPTH> __global__ void tiled(MATRICES) {
    __shared__ float a[16][16], b[16][16];
    const int x = threadIdx.x, y = threadIdx.y, i = blockIdx.y * 16 + y, j = blockIdx.x * 16 + x;
    float sum = 0;
    for (int k = 0; k < DEPTH; k += 16) {
        a[y][x] = A[i * SIDE + k + x];
        b[y][x] = B[(k + y) * SIDE + j];
        __syncthreads();
        for (int l = 0; l < 16; l++)
            sum += a[y][l] * b[l][x];
        __syncthreads();
    }
    C[i * SIDE + j] = sum;
}
template __global__ void tiled<512, 512>(MATRICES);
template __global__ void tiled<512, 496>(MATRICES);

__global__ void oblong(MATRICES) {
    constexpr int M = 300, N = 200, K = 150;
    const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= M || j >= N)
        return;
    float sum = 0;
    for (int k = 0; k < K; k++)
        sum += A[i * K + k] * B[k * N + j];
    C[i * N + j] = sum;
}

__global__ void flat(MATRICES) {
    constexpr int N = 1000;
    const int at = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < N && at < N * N; k++)
        sum += A[at / N * N + k] * B[k * N + at % N];
    if (at < N * N)
        C[at] = sum;
}

__global__ void arrays(int A[48][48], int B[48][48], int C[48][48]) {
    const int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < 48 && j < 48)
        C[i][j] = A[i][j] + B[i][j];
}

__global__ void tiny(MATRICES) {
    float sum = 0;
    for (int k = 0; k < 4; k++)
        sum += A[threadIdx.y * 4 + k] * B[k * 4 + threadIdx.x];
    C[threadIdx.y * 4 + threadIdx.x] = sum;
}

__global__ void sized_by_grid(MATRICES) {
    const int n = gridDim.x * blockDim.x;
    const int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += A[i * n + k] * B[k * n + j];
    C[i * n + j] = sum;
}
