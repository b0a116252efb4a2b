__global__ void sgemm_coalesce(int M, int N, int K, float alpha, const float *A, const float *B,
                               float beta, float *C) {
    const int cRow = blockIdx.x * 32 + threadIdx.x / 32, cCol = blockIdx.y * 32 + threadIdx.x % 32;
    if (cRow < M && cCol < N) {
        float tmp = 0;
        for (int i = 0; i < K; ++i)
            tmp += A[cRow * K + i] * B[i * N + cCol];
        C[cRow * N + cCol] = alpha * tmp + beta * C[cRow * N + cCol];
    }
}
