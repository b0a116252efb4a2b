// A launcher that knows only the first released header, of which a copy lies beside it. It relies
// on all that this promised: adjacent items, and pointers that are multiples of 256 bytes.
#include "gemmbench.h"

__global__ void multiply(GemmbenchCall call) {
    const int64_t item = blockIdx.y, row = blockIdx.x, column = threadIdx.x;
    const float *a = (const float *)call.a + (item * call.m + row) * call.lda;
    const float *b = (const float *)call.b + item * call.k * call.ldb + column;
    float sum = 0;
    for (int64_t i = 0; i < call.k; i++)
        sum += a[i] * b[i * call.ldb];
    float *c = (float *)call.c + (item * call.m + row) * call.ldc + column;
    *c = (float)call.alpha * sum + (call.beta == 0 ? 0 : (float)call.beta * *c);
}

int gemmbench_launch(const GemmbenchCall *call) {
    if (((uintptr_t)call->a | (uintptr_t)call->b | (uintptr_t)call->c) % 256)
        return cudaErrorMisalignedAddress;
    multiply<<<dim3(call->m, call->batch), call->n, 0, call->stream>>>(*call);
    return cudaGetLastError();
}
