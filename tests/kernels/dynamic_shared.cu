__global__ void anyTile(const float *A, const float *B, float *C, int wA, int wB) {
    extern __shared__ float pool[];
    const int side = blockDim.x, slot = threadIdx.y * side + threadIdx.x;
    float *first = pool, *second = pool + side * side, Csub = 0;
    A += (blockIdx.y * side + threadIdx.y) * wA + threadIdx.x;
    B += threadIdx.y * wB + blockIdx.x * side + threadIdx.x;
    for (int left = wA; left > 0; left -= side, A += side, B += side * wB) {
        first[slot] = *A;
        second[slot] = *B;
        __syncthreads();
        for (int n = 0; n < side; ++n)
            Csub += first[threadIdx.y * side + n] * second[n * side + threadIdx.x];
        __syncthreads();
    }
    C[(blockIdx.y * side + threadIdx.y) * wB + blockIdx.x * side + threadIdx.x] = Csub;
}
