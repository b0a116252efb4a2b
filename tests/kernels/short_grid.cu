// A host function that rounds its grid down. With the bounds check that is a fault, and without it
// a limit.
__global__ void product(const float *a, const float *b, float *c, int m, int n, int k) {
    const int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
#ifndef UNGUARDED
    if (i >= m || j >= n)
        return;
#endif
    float sum = 0;
    for (int l = 0; l < k; l++)
        sum += a[i * k + l] * b[l * n + j];
    c[i * n + j] = sum;
}

void multiply(const float *a, const float *b, float *c, int m, int n, int k) {
    product<<<dim3(n / 16, m / 16), dim3(16, 16)>>>(a, b, c, m, n, k);
}
