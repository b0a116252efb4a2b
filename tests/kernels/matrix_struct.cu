typedef struct {
    int width, height;
    float *elements;
} Matrix;

__global__ void MatMulKernel(const Matrix A, const Matrix B, Matrix C) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= C.height || col >= C.width)
        return;
    float value = 0;
    for (int e = 0; e < A.width; ++e)
        value += A.elements[row * A.width + e] * B.elements[col * B.height + e];
    C.elements[row * C.width + col] = value;
}
