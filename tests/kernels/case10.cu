// Dense product, one thread per element of the result.
__global__ void dense_product(const float *lhs, const float *rhs, float *out, int rows, int cols,
                              int inner) {
    const int r = blockIdx.y * blockDim.y + threadIdx.y;
    const int c = blockIdx.x * blockDim.x + threadIdx.x;
    if (r >= rows || c >= cols)
        return;

    const float *p = lhs + r * inner;
    const float *q = rhs + c;
    float total = 0.0f;
    for (int i = 0; i <= inner; i++) {
        total += *p * *q;
        p += 1;
        q += cols;
    }
    out[r * cols + c] = total;
}
