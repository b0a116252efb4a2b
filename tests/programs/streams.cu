#include <cstdio>

const int M = 64, N = 40, K = 24, STRIP = 16;

__global__ void multiply(const float *a, const float *b, float *c, int n, int k) {
    float sum = 0;
    for (int i = 0; i < k; i++)
        sum += a[blockIdx.x * k + i] * b[i * n + threadIdx.x];
    c[blockIdx.x * n + threadIdx.x] = sum;
}

int main() {
    float *a, *b, *c, *da, *db, *dc;
    cudaMallocHost(&a, M * K * 4);
    cudaMallocHost(&b, K * N * 4);
    cudaMallocHost(&c, M * N * 4);
    for (int i = 0; i < M * K; i++)
        a[i] = b[i % (K * N)] = i % 5;
    cudaMalloc(&da, M * K * 4);
    cudaMalloc(&db, K * N * 4);
    cudaMalloc(&dc, M * N * 4);
    cudaStream_t streams[2];
    cudaEvent_t b_is_there;
    cudaStreamCreate(&streams[0]);
    cudaStreamCreate(&streams[1]);
    cudaEventCreate(&b_is_there);
    cudaMemcpyAsync(db, b, K * N * 4, cudaMemcpyHostToDevice, streams[0]);
    cudaEventRecord(b_is_there, streams[0]);
    cudaStreamWaitEvent(streams[1], b_is_there);
    for (int row = 0; row < M; row += STRIP) {
        cudaStream_t stream = streams[row / STRIP % 2];
        cudaMemcpyAsync(da + row * K, a + row * K, STRIP * K * 4, cudaMemcpyHostToDevice, stream);
        multiply<<<STRIP, N, 0, stream>>>(da + row * K, db, dc + row * N, N, K);
        cudaMemcpyAsync(c + row * N, dc + row * N, STRIP * N * 4, cudaMemcpyDeviceToHost, stream);
    }
    cudaStreamSynchronize(streams[0]);
    cudaStreamSynchronize(streams[1]);
    printf("%g\n", c[M * N - 1]);
}
