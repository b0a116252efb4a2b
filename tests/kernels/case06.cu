#define COLS_PER_THREAD 4

// Each thread produces a short strip of one row.
extern "C" __global__ void strip_gemm(int M, int N, int K, const float *A, const float *B,
                                      float *C) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int first = (blockIdx.x * blockDim.x + threadIdx.x) * COLS_PER_THREAD;
    if (row >= M)
        return;

    float acc = 0.0f;
    for (int j = 0; j < COLS_PER_THREAD; ++j) {
        int col = first + j;
        if (col >= N)
            break;
        for (int k = 0; k < K; ++k)
            acc += A[row * K + k] * B[k * N + col];
        C[row * N + col] = acc;
    }
}
