// Loads each element of A one step ahead of its use.
__global__ void ahead(const int *A, const int *B, int *C, int M, int N, int K) {
    const int y = blockIdx.y * blockDim.y + threadIdx.y, x = blockIdx.x * blockDim.x + threadIdx.x;
    if (y < M && x < N) {
        const volatile int *line = A + y * K;
        int next = line[0], total = 0;
        for (int step = 0; step < K; step++) {
            total += next * B[step * N + x];
            next = line[step + 1];
        }
        C[y * N + x] = total;
    }
}
