// Right. It takes the host's memory in structs, copies for itself, and resets the GPU.
#include "plain_kernel.cuh"

struct Matrix {
    int width, height;
    double *elements;
};

static size_t bytes(const Matrix &of) {
    return sizeof(double) * of.width * of.height;
}

static double *upload(const Matrix &from) {
    double *to;
    cudaMalloc(&to, bytes(from));
    cudaMemcpy(to, from.elements, bytes(from), cudaMemcpyHostToDevice);
    return to;
}

void MatMul(const Matrix &A, const Matrix *B, Matrix &C) {
    double *a = upload(A), *b = upload(*B), *c;
    cudaMalloc(&c, bytes(C));
    plain_kernel<<<blocks_for(C.height, C.width), dim3(16, 16)>>>(a, b, c, C.height, C.width,
                                                                  A.width);
    cudaMemcpy(C.elements, c, bytes(C), cudaMemcpyDeviceToHost);
    cudaFree(a);
    cudaFree(b);
    cudaFree(c);
    cudaDeviceReset();
}
