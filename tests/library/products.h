// Products on the GPU whose plans lean on the workspace in every way that there is.
#pragma once

#include "lib/api/door.h"
#include "tests/unit/check.h"

#include <cuda_runtime_api.h>

#define CUDA(call)                                                                                 \
    do {                                                                                           \
        const cudaError_t cuda_error = (call);                                                     \
        CHECK_THAT(!cuda_error, "%s: %s", #call, cudaGetErrorString(cuda_error));                  \
    } while (0)

#define PRODUCT_COUNT 9

// A C for each product.
typedef struct {
    void *c[PRODUCT_COUNT];
} Outputs;

GemmbenchContext *new_context(void);
void run_call(GemmbenchContext *context, const GemmbenchCall *call);
cudaStream_t new_stream(void);

// Makes the inputs, and the bits that one thread gets from them.
void products_make(void);
GemmbenchCall product_call(int index, const Outputs *outputs, cudaStream_t stream);
// Each once, starting at `first`.
void products_run(GemmbenchContext *context, const Outputs *outputs, cudaStream_t stream,
                  int first);

Outputs outputs_make(void);
// Waits for the GPU, compares the bits, and spoils them for the next time.
void outputs_check(const Outputs *outputs, const char *what);
void outputs_free(const Outputs *outputs);
