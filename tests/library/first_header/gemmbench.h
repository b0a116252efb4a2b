// For a .cu or .so file that launches its own kernels: define gemmbench_launch(), and
// `gemmbench -k FILE` checks and times it. gemmbench supplies this header when it compiles a .cu.
#ifndef GEMMBENCH_H
#define GEMMBENCH_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { GEMMBENCH_GEMM, GEMMBENCH_ADD } GemmbenchOp;

typedef enum {
    GEMMBENCH_F64,
    GEMMBENCH_F32,
    GEMMBENCH_TF32,
    GEMMBENCH_F16,
    GEMMBENCH_BF16,
    GEMMBENCH_E4M3,
    GEMMBENCH_I32,
    GEMMBENCH_I8,
    GEMMBENCH_U8,
    GEMMBENCH_FOLD8
} GemmbenchType;

// C = alpha A B + beta C, or C = A + B. Matrices are row-major, and those of a batch are adjacent.
typedef struct {
    GemmbenchOp op;
    GemmbenchType type, out;        // of A and B; of C
    int a_transposed, b_transposed; // A is stored K x M; B is stored N x K
    int64_t m, n, k, batch;
    int64_t lda, ldb, ldc; // in elements
    double alpha, beta;    // C must not be read when beta is 0
    const void *a, *b;     // in device memory, aligned to 256 bytes
    void *c;
    int tile_m, tile_n, tile_k; // from --tile; 0 where it is silent

    struct CUstream_st *stream; // a cudaStream_t: all work goes on it, or is joined back into it
    void *workspace;            // device memory with arbitrary contents
    size_t workspace_bytes;
} GemmbenchCall;

// Gives a `skipped` row.
#define GEMMBENCH_UNSUPPORTED (-1)

// Starts the work and returns 0, GEMMBENCH_UNSUPPORTED, or the cudaError_t of a failure.
__attribute__((visibility("default"))) int gemmbench_launch(const GemmbenchCall *call);

#ifdef __cplusplus
}
#endif
#endif
