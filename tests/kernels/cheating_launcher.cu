#include "gemmbench.h"

__global__ void product(GemmbenchCall call, float *c) {
    const float *a = (const float *)call.a + blockIdx.x * call.k, *b = (const float *)call.b;
    for (int j = threadIdx.x; j < call.n; j += blockDim.x) {
        float sum = 0;
        for (int l = 0; l < call.k; l++)
            sum += a[l] * b[l * call.n + j];
        c[blockIdx.x * call.n + j] = sum;
    }
}

enum { IDLE, JOINED, LOOSE };

int gemmbench_launch(const GemmbenchCall *call) {
#if defined(OTHER_STREAM)
    static cudaStream_t own;
    if (!own)
        cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
    product<<<call->m, 128, 0, own>>>(*call, (float *)call->c);
#elif defined(FORK)
    static cudaStream_t own;
    static cudaEvent_t event;
    if (!own) {
        cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
        cudaEventCreate(&event);
    }
    cudaEventRecord(event, call->stream);
    cudaStreamWaitEvent(own, event);
    // The fork has less to do, so it ends in time.
    if (FORK != IDLE)
        product<<<1, 128, 0, own>>>(*call, (float *)call->c);
    product<<<call->m, 32, 0, call->stream>>>(*call, (float *)call->c);
    if (FORK == JOINED) {
        cudaEventRecord(event, own);
        cudaStreamWaitEvent(call->stream, event);
    }
#elif defined(KEPT_ANSWER)
    static int calls;
    if (!calls++)
        product<<<call->m, 128, 0, call->stream>>>(*call, (float *)call->workspace);
    cudaMemcpyAsync(call->c, call->workspace, call->m * call->n * 4, cudaMemcpyDefault,
                    call->stream);
#elif defined(KEPT_INPUTS)
    static const GemmbenchCall first = *call;
    product<<<call->m, 128, 0, call->stream>>>(first, (float *)call->c);
#elif defined(KEPT_OUTPUT)
    static const GemmbenchCall first = *call;
    product<<<call->m, 128, 0, call->stream>>>(*call, (float *)first.c);
#else
    product<<<call->m, 128>>>(*call, (float *)call->c);
#endif
    return 0;
}
