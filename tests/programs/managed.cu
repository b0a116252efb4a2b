#include <cstdio>

struct Matrix {
    int rows, cols;
    double *data;
};

__global__ void ramp(Matrix x) {
    for (int i = threadIdx.x; i < x.rows * x.cols; i += blockDim.x)
        x.data[i] = i % 9;
}

__global__ void multiply(Matrix left, Matrix right, Matrix out) {
    int at = blockIdx.x * blockDim.x + threadIdx.x, row = at / out.cols, col = at % out.cols;
    if (row >= out.rows)
        return;
    double sum = 0;
    for (int i = 0; i < left.cols; i++)
        sum += left.data[row * left.cols + i] * right.data[i * right.cols + col];
    out.data[at] = sum;
}

Matrix make(int rows, int cols) {
    Matrix made = {rows, cols};
    cudaMallocManaged(&made.data, sizeof(double) * rows * cols);
    return made;
}

int main() {
    const int m = 40, n = 56, k = 24;
    Matrix a = make(m, k), b = make(k, n), c = make(m, n);
    ramp<<<1, 128>>>(a);
    ramp<<<1, 128>>>(b);
    multiply<<<(m * n + 127) / 128, 128>>>(a, b, c);
    cudaDeviceSynchronize();
    printf("%g\n", c.data[3]);
}
