// The right kernel that the wrappers here launch.
template <typename T>
__global__ void plain_kernel(const T *a, const T *b, T *c, int m, int n, int k) {
    const int row = blockIdx.y * blockDim.y + threadIdx.y;
    const int column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m || column >= n)
        return;
    T sum = 0;
    for (int p = 0; p < k; p++)
        sum += a[row * k + p] * b[p * n + column];
    c[row * n + column] = sum;
}

inline dim3 blocks_for(int m, int n) {
    return dim3((n + 15) / 16, (m + 15) / 16);
}
