#define STEP 16

__global__ void blockedMatmul(float *A, float *B, float *C, int M, int N, int K) {
    __shared__ float a[STEP][STEP], b[STEP][STEP];

    int p = threadIdx.y, q = threadIdx.x;
    int m = blockIdx.y * STEP + p;
    int n = blockIdx.x * STEP + q;

    float running = 0.0f;
    int pos = 0;
    while (pos < K) {
        a[p][q] = (m < M && pos + q < K) ? A[m * K + pos + q] : 0.0f;
        b[p][q] = (n < N && pos + p < K) ? B[(pos + p) * N + n] : 0.0f;
        __syncthreads();
        for (int i = 0; i < STEP; i++)
            running += a[p][i] * b[i][q];
        __syncthreads();
        pos = +STEP;
    }
    if (m < M && n < N)
        C[m * N + n] = running;
}
