#include <stdio.h>
#include <stdlib.h>

#define ORDER 128

__global__ void matProduct(int *p, int *q, int *r, int order) {
    int down = threadIdx.y + blockIdx.y * blockDim.y;
    int over = threadIdx.x + blockIdx.x * blockDim.x;
    if (down < order && over < order) {
        int cell = 0;
        for (int z = 0; z < order; z++)
            cell += p[down * order + z] * q[z * order + over];
        r[down * order + over] = cell;
    }
}

int main(void) {
    int *p, *q, *r;
    size_t bytes = ORDER * ORDER * sizeof(int);
    cudaMallocManaged(&p, bytes);
    cudaMallocManaged(&q, bytes);
    cudaMallocManaged(&r, bytes);
    for (int i = 0; i < ORDER * ORDER; i++) {
        p[i] = rand() % 10;
        q[i] = rand() % 10;
    }

    matProduct<<<dim3(8, 8), dim3(8, 8)>>>(p, q, r, ORDER);
    cudaDeviceSynchronize();

    for (int i = 0; i < 4; i++)
        printf("r[%d] = %d\n", i, r[i]);
    cudaFree(p);
    cudaFree(q);
    cudaFree(r);
    return 0;
}
