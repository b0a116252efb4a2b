// C = alpha * A * B + beta * C, all row-major.
extern "C" __global__ void sgemm_nn(int m, int n, int k, float alpha, const float *A, int lda,
                                    const float *B, int ldb, float beta, float *C, int ldc) {
    const int j = blockIdx.x * blockDim.x + threadIdx.x;
    const int i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= m || j >= n)
        return;

    float ab = 0.0f;
    for (int l = 0; l < k; ++l)
        ab += A[i * lda + l] * B[l * ldb + j];

    float *target = &C[i * ldc + j];
    if (beta == 0.0f)
        *target = alpha * ab;
    else
        *target = alpha * ab + beta * *target;
}
