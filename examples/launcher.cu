// A file that launches its own kernels: here one that transposes A into the workspace, and one that
// multiplies from there.
//
//   gemmbench -k examples/launcher.cu
#include "gemmbench.h"

__global__ void transpose(const float *from, float *to, int64_t rows, int64_t columns) {
    const int64_t index = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (index < rows * columns)
        to[index] = from[index % rows * columns + index / rows];
}

__global__ void multiply(const float *a_transposed, GemmbenchCall call) {
    const int64_t index = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= call.m * call.n)
        return;
    const float *a = a_transposed + index / call.n, *b = (const float *)call.b + index % call.n;
    float sum = 0;
    for (int64_t i = 0; i < call.k; i++)
        sum += a[i * call.m] * b[i * call.ldb];
    float *c = (float *)call.c + index;
    *c = (float)call.alpha * sum + (call.beta == 0 ? 0 : (float)call.beta * *c);
}

int gemmbench_launch(const GemmbenchCall *call) {
    if (call->op != GEMMBENCH_GEMM || call->type != GEMMBENCH_F32 || call->batch > 1 ||
        call->a_transposed || call->b_transposed ||
        call->workspace_bytes < call->m * call->k * sizeof(float))
        return GEMMBENCH_UNSUPPORTED;
    float *a_transposed = (float *)call->workspace;
    transpose<<<(call->m * call->k + 255) / 256, 256, 0, call->stream>>>(
        (const float *)call->a, a_transposed, call->m, call->k);
    multiply<<<(call->m * call->n + 255) / 256, 256, 0, call->stream>>>(a_transposed, *call);
    return cudaGetLastError();
}
