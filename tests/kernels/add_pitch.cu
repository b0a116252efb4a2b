__global__ void matAdd(const double *A, const double *B, double *C, int height, int width) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        C[y * width + x] = A[y * width + x] + B[y * height + x];
}
