#include <iostream>

#define T 16

__global__ void tiledProduct(const float *A, const float *B, float *C, int M, int N, int K) {
    __shared__ float slabA[T][T], slabB[T][T];
    const int jx = threadIdx.x, iy = threadIdx.y;
    const int i = blockIdx.y * T + iy, j = blockIdx.x * T + jx;

    float cij = 0.0f;
    for (int from = 0; from < K; from += T) {
        slabA[iy][jx] = (i < M && from + jx < K) ? A[i * K + from + jx] : 0.0f;
        slabB[iy][jx] = (j < N && from + iy < K) ? B[(from + iy) * N + j] : 0.0f;
        __syncthreads();
        for (int d = 0; d < T; ++d)
            cij += slabA[iy][d] * slabB[d][jx];
        __syncthreads();
    }
    if (i < M && j < N)
        C[i * N + j] = cij;
}

int main() {
    const int M = 300, N = 200, K = 250;
    float *A, *B, *C;
    cudaMallocManaged(&A, M * K * sizeof(float));
    cudaMallocManaged(&B, K * N * sizeof(float));
    cudaMallocManaged(&C, M * N * sizeof(float));
    for (int i = 0; i < M * K; ++i)
        A[i] = (i % 9) * 0.5f;
    for (int i = 0; i < K * N; ++i)
        B[i] = (i % 7) - 3.0f;

    dim3 block(T, T), grid((N + T - 1) / T, (M + T - 1) / T);
    tiledProduct<<<grid, block>>>(A, B, C, M, N, K);
    std::cout << cudaGetErrorString(cudaDeviceSynchronize()) << "\n";
    std::cout << "C[0] = " << C[0] << "\n";

    cudaFree(A);
    cudaFree(B);
    cudaFree(C);
}
