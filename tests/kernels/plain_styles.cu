// Kernels without shared memory, each with its own way from a thread to its elements.
#include <mma.h>

#define MATRICES const float *A, const float *B, float *C
#define SIZES int M, int N, int K

__device__ __forceinline__ float dot(const float *A, const float *B, int i, int j, int N, int K) {
    float sum = 0;
    for (int k = 0; k < K; k++)
        sum += A[i * K + k] * B[k * N + j];
    return sum;
}

__global__ void flat(MATRICES, SIZES) {
    const int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < M * N)
        C[at] = dot(A, B, at / N, at % N, N, K);
}

__global__ void grid_stride(MATRICES, SIZES) {
    for (int i = blockIdx.y * blockDim.y + threadIdx.y; i < M; i += gridDim.y * blockDim.y)
        for (int j = blockIdx.x * blockDim.x + threadIdx.x; j < N; j += gridDim.x * blockDim.x)
            C[i * N + j] = dot(A, B, i, j, N, K);
}

__global__ void block_per_row(MATRICES, SIZES) {
    for (int j = threadIdx.x; j < N; j += blockDim.x)
        C[blockIdx.x * N + j] = dot(A, B, blockIdx.x, j, N, K);
}

__global__ void thread_per_column(MATRICES, SIZES) {
    C[blockIdx.x * N + threadIdx.x] = dot(A, B, blockIdx.x, threadIdx.x, N, K);
}

__global__ void one_block(MATRICES, int n) {
    C[threadIdx.y * n + threadIdx.x] = dot(A, B, threadIdx.y, threadIdx.x, n, n);
}

__global__ void split_threads(SIZES, float alpha, const float *A, const float *B, float beta,
                              float *C) {
    const int i = blockIdx.x * 32 + threadIdx.x / 32, j = blockIdx.y * 32 + threadIdx.x % 32;
    if (i < M && j < N)
        C[i * N + j] = alpha * dot(A, B, i, j, N, K) + beta * C[i * N + j];
}

__global__ void warp_per_element(MATRICES, SIZES) {
    const int at = blockIdx.x * 8 + threadIdx.x / 32;
    if (at >= M * N)
        return;
    float sum = 0;
    for (int k = threadIdx.x % 32; k < K; k += 32)
        sum += A[at / N * K + k] * B[k * N + at % N];
    for (int step = 16; step; step /= 2)
        sum += __shfl_down_sync(~0U, sum, step);
    if (threadIdx.x % 32 == 0)
        C[at] = sum;
}

__global__ void four_wide(MATRICES, SIZES) {
    const int i = blockIdx.y * blockDim.y + threadIdx.y,
              j = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
    if (i < M && j < N)
        *(float4 *)&C[i * N + j] = {dot(A, B, i, j, N, K), dot(A, B, i, j + 1, N, K),
                                    dot(A, B, i, j + 2, N, K), dot(A, B, i, j + 3, N, K)};
}

__global__ void slices_of_k(MATRICES, SIZES) {
    const int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= M || j >= N)
        return;
    float sum = 0;
    for (int k = blockIdx.z * 128; k < min(K, (int)blockIdx.z * 128 + 128); k++)
        sum += A[i * K + k] * B[k * N + j];
    atomicAdd(&C[i * N + j], sum);
}

__global__ void tensor_warps(const half *A, const half *B, float *C, SIZES) {
    using namespace nvcuda::wmma;
    const int i = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize * 16,
              j = (blockIdx.y * blockDim.y + threadIdx.y) * 16;
    if (i >= M || j >= N)
        return;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, row_major> b;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0.0f);
    for (int k = 0; k < K; k += 16) {
        load_matrix_sync(a, A + i * K + k, K);
        load_matrix_sync(b, B + k * N + j, N);
        mma_sync(sum, a, b, sum);
    }
    store_matrix_sync(C + i * N + j, sum, N, mem_row_major);
}

__global__ void flat_sum(MATRICES, int n) {
    const int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < n)
        C[at] = A[at] + B[at];
}

#define ROW_AND_COLUMN                                                                             \
    const int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x

__global__ void turned(const float *A, const float *Bt, float *C, SIZES) {
    ROW_AND_COLUMN;
    float sum = 0;
    for (int k = 0; k < K && i < M && j < N; k++)
        sum += A[i * K + k] * Bt[j * K + k];
    if (i < M && j < N)
        C[i * N + j] = sum;
}

__global__ void other_letters(MATRICES, SIZES) {
    ROW_AND_COLUMN;
    if (i < M && j < K)
        C[i * K + j] = dot(A, B, i, j, K, N);
}

__global__ void strided(MATRICES, SIZES, int lda, int ldb, int ldc) {
    ROW_AND_COLUMN;
    float sum = 0;
    for (int k = 0; k < K && i < M && j < N; k++)
        sum += A[i * lda + k] * B[k * ldb + j];
    if (i < M && j < N)
        C[i * ldc + j] = sum;
}

__global__ void with_bias(MATRICES, const float *bias, SIZES) {
    ROW_AND_COLUMN;
    if (i < M && j < N)
        C[i * N + j] = fmaxf(dot(A, B, i, j, N, K) + bias[j], 0);
}

__global__ void ignores_ldc(MATRICES, SIZES, int lda, int ldb, int ldc) {
    ROW_AND_COLUMN;
    float sum = 0;
    for (int k = 0; k < K && i < M && j < N; k++)
        sum += A[i * lda + k] * B[k * ldb + j];
    if (i < M && j < N)
        C[i * N + j] = sum;
}

__global__ void ignores_beta(MATRICES, SIZES, float alpha, float beta) {
    ROW_AND_COLUMN;
    if (i < M && j < N)
        C[i * N + j] = alpha * dot(A, B, i, j, N, K);
}

__global__ void guards_by_n(MATRICES, SIZES) {
    ROW_AND_COLUMN;
    if (i < M && i < N && j < N)
        C[i * N + j] = dot(A, B, i, j, N, K);
}

__global__ void lacks_block_dim(MATRICES, SIZES) {
    const int i = blockIdx.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < M && j < N)
        C[i * N + j] = dot(A, B, i, j, N, K);
}
