import cupy as cp

kernel = cp.RawKernel(
    r"""
extern "C" __global__ void product(const float *a, const float *b, float *c, int m, int n, int k) {
    int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
    if (row >= m || column >= n) return;
    float sum = 0;
    for (int i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = sum;
}""",
    "product",
)


def matmul(a, b):
    (m, k), n = a.shape, b.shape[1]
    c = cp.empty((m, n), dtype=cp.float32)
    kernel(((n + 15) // 16, (m + 15) // 16), (16, 16), (a, b, c, *map(cp.int32, (m, n, k))))
    return c
