// One thread per element of the product.
__global__ void simple_gemm(const float *a, const float *b, float *c, size_t nRows, size_t nCols,
                            size_t nInner) {
    size_t r = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    size_t s = (size_t)blockIdx.y * blockDim.y + threadIdx.y;

    if (r < nRows && s < nCols) {
        float e = 0.0f;
        for (size_t t = 0; t < nInner; ++t) {
            e += a[r * nInner + t] * b[t * nCols + s];
        }
        c[r * nCols + s] = e;
    }
}
