__global__ void handshake(const float *A, const float *B, float *C, int N) {
    __shared__ volatile int ready;
    ready = 0;
    __syncthreads();
    if (threadIdx.x == blockDim.x)
        ready = 1;
    while (!ready) {
    }
    C[threadIdx.x % N] = A[0] * B[0];
}
