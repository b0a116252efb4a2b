#include <stdio.h>

const int LEN = 192;
const int EDGE = 48;

__global__ void gpu_mult(const float *u, const float *v, float *w, int len) {
    int cx = blockIdx.x * blockDim.x + threadIdx.x;
    int cy = blockIdx.y * blockDim.y + threadIdx.y;
    if (cx >= len || cy >= len)
        return;

    float t = 0;
    for (int n = 0; n < len; n++)
        t += u[cy * len + n] * v[n * len + cx];
    w[cy * len + cx] = t;
}

static float hu[LEN * LEN], hv[LEN * LEN], hw[LEN * LEN];

int main() {
    for (int i = 0; i < LEN * LEN; i++) {
        hu[i] = (i % 13) * 0.25f;
        hv[i] = (i % 5) - 2.0f;
    }
    float *du, *dv, *dw;
    cudaMalloc((void **)&du, sizeof hu);
    cudaMalloc((void **)&dv, sizeof hv);
    cudaMalloc((void **)&dw, sizeof hw);
    cudaMemcpy(du, hu, sizeof hu, cudaMemcpyHostToDevice);
    cudaMemcpy(dv, hv, sizeof hv, cudaMemcpyHostToDevice);

    dim3 perBlock(EDGE, EDGE);
    dim3 perGrid((LEN + EDGE - 1) / EDGE, (LEN + EDGE - 1) / EDGE);
    gpu_mult<<<perGrid, perBlock>>>(du, dv, dw, LEN);

    cudaMemcpy(hw, dw, sizeof hw, cudaMemcpyDeviceToHost);
    printf("first %f last %f\n", hw[0], hw[LEN * LEN - 1]);
    cudaFree(du);
    cudaFree(dv);
    cudaFree(dw);
    return 0;
}
