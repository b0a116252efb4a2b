// A file that launches its own kernels: here one that transposes A into the workspace, and one that
// multiplies from there.
//
//   gemmbench -k examples/launcher.cu
#include "gemmbench.h"

// It follows the strides, and asks no alignment of the pointers.
const int gemmbench_features = GEMMBENCH_ANY_STORAGE;

__global__ void transpose(float *a_transposed, GemmbenchCall call) {
    const int64_t index = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    const int64_t row = index % call.m, i = index / call.m % call.k, item = index / call.m / call.k;
    if (item < call.batch)
        a_transposed[index] = ((const float *)call.a)[item * call.stride_a + row * call.lda + i];
}

__global__ void multiply(const float *a_transposed, GemmbenchCall call) {
    const int64_t index = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    const int64_t column = index % call.n, row = index / call.n % call.m;
    const int64_t item = index / call.n / call.m;
    if (item >= call.batch)
        return;
    const float *a = a_transposed + item * call.k * call.m + row;
    const float *b = (const float *)call.b + item * call.stride_b + column;
    float sum = 0;
    for (int64_t i = 0; i < call.k; i++)
        sum += a[i * call.m] * b[i * call.ldb];
    float *c = (float *)call.c + item * call.stride_c + row * call.ldc + column;
    *c = (float)call.alpha * sum + (call.beta == 0 ? 0 : (float)call.beta * *c);
}

const char *gemmbench_refusal(const GemmbenchCall *call) {
    if (call->op != GEMMBENCH_GEMM || call->type != GEMMBENCH_F32)
        return "it multiplies f32 only";
    return call->a_transposed || call->b_transposed ? "it takes the layout nn only" : nullptr;
}

size_t gemmbench_workspace(const GemmbenchCall *call) {
    return call->batch * call->m * call->k * sizeof(float);
}

int gemmbench_launch(const GemmbenchCall *call) {
    const int64_t rows = call->batch * call->m;
    float *a_transposed = (float *)call->workspace;
    transpose<<<(rows * call->k + 255) / 256, 256, 0, call->stream>>>(a_transposed, *call);
    multiply<<<(rows * call->n + 255) / 256, 256, 0, call->stream>>>(a_transposed, *call);
    return cudaGetLastError();
}
