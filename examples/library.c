// Multiplies two matrices with libgemmbench. After `make install`:
//
//   cc library.c $(pkg-config --cflags --libs gemmbench) -o library && ./library
#include <cuda_runtime_api.h>
#include <gemmbench.h>
#include <stdio.h>

static int fail(const char *reason) {
    fprintf(stderr, "library: %s\n", reason);
    return 1;
}

int main(void) {
    GemmbenchContext *context;
    GemmbenchError error;
    if (gemmbench_create(0, &context, &error))
        return fail(error.text);
    float *a;
    if (cudaMallocManaged((void **)&a, 16 * sizeof(float), cudaMemAttachGlobal))
        return fail("out of memory");
    float *b = a + 6, *c = b + 6; // A is 2 x 3, B is 3 x 2, and C is 2 x 2
    for (int i = 0; i < 6; i++)
        a[i] = b[i] = (float)i + 1;
    GemmbenchCall call = {.type = GEMMBENCH_F32, .out = GEMMBENCH_F32, .a = a, .b = b, .c = c};
    call.m = 2, call.n = 2, call.k = 3, call.batch = 1, call.alpha = 1;
    if (gemmbench_run(context, &call, &error))
        return fail(error.text);
    if (cudaStreamSynchronize(call.stream))
        return fail("the GPU failed");
    printf("%g %g\n%g %g\n", c[0], c[1], c[2], c[3]);
    gemmbench_destroy(context);
    return cudaFree(a);
}
