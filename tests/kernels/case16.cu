// c = a * b for n x n matrices.
extern "C" __global__ void mm(const float *__restrict__ a, const float *__restrict__ b,
                              float *__restrict__ c, unsigned n) {
    unsigned i = blockDim.y * blockIdx.y + threadIdx.y;
    unsigned j = blockDim.x * blockIdx.x + threadIdx.x;

    float s = 0.f;
    for (unsigned l = 0; l < n; ++l) {
        s = fmaf(a[i * n + l], b[l * n + j], s);
    }
    c[i * n + j] = s;
}
