__global__ void dgemm(double *A, double *B, double *C, size_t N) {
    for (size_t i = blockIdx.y * blockDim.y + threadIdx.y; i < N; i += gridDim.y * blockDim.y)
        for (size_t j = blockIdx.x * blockDim.x + threadIdx.x; j < N; j += gridDim.x * blockDim.x) {
            float tmp = 0;
            for (size_t k = 0; k < N; k++)
                tmp += A[i * N + k] * B[k * N + j];
            C[i * N + j] = tmp;
        }
}
