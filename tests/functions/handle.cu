// Right. No kernel of its own, a cuBLAS handle, and no #include.
void sgemm(cublasHandle_t handle, int m, int n, int k, const float *a, const float *b, float *c) {
    const float one = 1, zero = 0;
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k, &zero, c, n);
}
