#define IDX2C(i, j, ld) ((j) * (ld) + (i))

__global__ void fortran_gemm(int m, int n, int k, const float *a, int lda, const float *b, int ldb,
                             float *c, int ldc) {
    const int i = threadIdx.x + blockIdx.x * blockDim.x, j = threadIdx.y + blockIdx.y * blockDim.y;
    float temp = 0;
    for (int l = 0; l < k && i < m && j < n; l++)
        temp += a[IDX2C(i, l, lda)] * b[IDX2C(l, j, ldb)];
    if (i < m && j < n)
        c[IDX2C(i, j, ldc)] = temp;
}
