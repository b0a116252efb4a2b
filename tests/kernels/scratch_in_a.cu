__global__ void vecAdd(float *x, float *y, float *z, int count) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < count) {
        x[at] += y[at];
        z[at] = x[at];
    }
}
