#include <cstdint>

struct Job {
    const int8_t *a, *b;
    int32_t *c;
    int m, n, k;
};

__global__ void batched(Job job) {
    const int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= job.m || j >= job.n)
        return;
    const int8_t *a = job.a + (blockIdx.z * job.m + i) * job.k;
    int32_t dot = 0;
    for (int l = 0; l < job.k; l++)
        dot += a[l] * job.b[l * job.n + j];
    job.c[(blockIdx.z * job.m + i) * job.n + j] = dot;
}
