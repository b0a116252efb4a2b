#define AT(r, c, pitch) ((r) * (pitch) + (c))

// Square matrices stored row by row.
__global__ void matmulKernel(int size, const float *in1, const float *in2, float *res) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int j = blockIdx.y * blockDim.y + threadIdx.y;

    if (i < size && j < size) {
        float entry = 0.0f;
        for (int k = 0; k < size; ++k) {
            entry += in1[AT(i, k, size)] * in2[AT(k, j, size)];
        }
        res[AT(j, i, size)] = entry;
    }
}
