// Kernels with tiles in shared memory, none of which says what its block is.
#include <cassert>

#define PARAMETERS const float *A, const float *B, float *C, int M, int N, int K

enum { RIGHT, UNGUARDED, ONE_BARRIER, SHORT_LOOP };

template <int T, int SLIP> __global__ void square(PARAMETERS) {
    __shared__ float a[T][T], b[T][T + 1];
    const int x = threadIdx.x, y = threadIdx.y, i = blockIdx.y * T + y, j = blockIdx.x * T + x;
    float sum = 0;
    for (int k = 0; k < K; k += T) {
        a[y][x] = SLIP == UNGUARDED || (i < M && k + x < K) ? A[i * K + k + x] : 0;
        b[y][x] = SLIP == UNGUARDED || (j < N && k + y < K) ? B[(k + y) * N + j] : 0;
        __syncthreads();
        for (int l = 0; l < T - (SLIP == SHORT_LOOP); l++)
            sum += a[y][l] * b[l][x];
        if (SLIP != ONE_BARRIER)
            __syncthreads();
    }
    if (SLIP == UNGUARDED || (i < M && j < N))
        C[i * N + j] = sum;
}
template __global__ void square<20, UNGUARDED>(PARAMETERS);
template __global__ void square<32, RIGHT>(PARAMETERS);
template __global__ void square<32, ONE_BARRIER>(PARAMETERS);

// Each of THREADS threads has a patch of TM x TN.
template <int BM, int BN, int TM, int TN, int SLIP> __global__ void patches(PARAMETERS) {
    constexpr int BK = 8, THREADS = BM * BN / (TM * TN);
    __shared__ float a[BM * BK], b[BK * BN];
    assert(SLIP != UNGUARDED || blockDim.x == THREADS);
    const int top = blockIdx.y * BM, left = blockIdx.x * BN;
    const int row = threadIdx.x / (BN / TN) * TM, column = threadIdx.x % (BN / TN) * TN;
    float sums[TM][TN] = {};
    for (int k = 0; k < K; k += BK) {
        for (int at = threadIdx.x; at < BM * BK; at += THREADS)
            a[at] = SLIP == UNGUARDED || (top + at / BK < M && k + at % BK < K)
                        ? A[(top + at / BK) * K + k + at % BK]
                        : 0;
        for (int at = threadIdx.x; at < BK * BN; at += THREADS)
            b[at] = SLIP == UNGUARDED || (k + at / BN < K && left + at % BN < N)
                        ? B[(k + at / BN) * N + left + at % BN]
                        : 0;
        __syncthreads();
        for (int l = 0; l < BK - (SLIP == SHORT_LOOP); l++)
            for (int i = 0; i < TM; i++)
                for (int j = 0; j < TN; j++)
                    sums[i][j] += a[(row + i) * BK + l] * b[l * BN + column + j];
        if (SLIP != ONE_BARRIER)
            __syncthreads();
    }
    for (int i = 0; i < TM; i++)
        for (int j = 0; j < TN; j++)
            if (SLIP == UNGUARDED || (top + row + i < M && left + column + j < N))
                C[(top + row + i) * N + left + column + j] = sums[i][j];
}
template __global__ void patches<128, 64, 8, 4, RIGHT>(PARAMETERS);
template __global__ void patches<64, 64, 8, 1, UNGUARDED>(PARAMETERS);
template __global__ void patches<128, 128, 8, 8, ONE_BARRIER>(PARAMETERS);
template __global__ void patches<64, 64, 4, 4, SHORT_LOOP>(PARAMETERS);

__global__ void coarsened(PARAMETERS) {
    __shared__ float a[32][32], b[32][32];
    const int x = threadIdx.x, top = blockIdx.y * 32, j = blockIdx.x * 32 + x;
    float sums[4] = {};
    for (int k = 0; k < K; k += 32) {
        for (int w = 0, y = threadIdx.y; w < 4; w++, y += 8) {
            a[y][x] = top + y < M && k + x < K ? A[(top + y) * K + k + x] : 0;
            b[y][x] = j < N && k + y < K ? B[(k + y) * N + j] : 0;
        }
        __syncthreads();
        for (int l = 0; l < 32; l++)
            for (int w = 0; w < 4; w++)
                sums[w] += a[threadIdx.y + 8 * w][l] * b[l][x];
        __syncthreads();
    }
    for (int w = 0, i = top + threadIdx.y; w < 4; w++, i += 8)
        if (i < M && j < N)
            C[i * N + j] = sums[w];
}

__global__ void row_in_shared(PARAMETERS) {
    __shared__ float row[1024];
    for (int k = threadIdx.x; k < K; k += blockDim.x)
        row[k] = A[blockIdx.x * K + k];
    __syncthreads();
    for (int j = threadIdx.x; j < N; j += blockDim.x) {
        float sum = 0;
        for (int k = 0; k < K; k++)
            sum += row[k] * B[k * N + j];
        C[blockIdx.x * N + j] = sum;
    }
}

// Its last parameter could be anything.
__global__ void unusual(PARAMETERS, int first) {
    __shared__ float term;
    term = A[(blockIdx.y + first) * K] * B[blockIdx.x];
    C[blockIdx.y * N + blockIdx.x] = term;
}

// With two warps or fewer, its steps would need no barriers.
__global__ void racy_reduction(PARAMETERS) {
    volatile __shared__ float parts[256];
    float sum = 0;
    for (int k = threadIdx.x; k < K; k += blockDim.x)
        sum += A[blockIdx.y * K + k] * B[k * N + blockIdx.x];
    parts[threadIdx.x] = sum;
    __syncthreads();
    for (int step = blockDim.x / 2; step; step /= 2)
        if (threadIdx.x < step)
            parts[threadIdx.x] += parts[threadIdx.x + step];
    if (!threadIdx.x)
        C[blockIdx.y * N + blockIdx.x] = parts[0];
}

__global__ void row_pointers(float **A, float **B, float **C, int n) {
    for (int k = 0; k < n; k++)
        C[blockIdx.x][threadIdx.x] += A[blockIdx.x][k] * B[k][threadIdx.x];
}
