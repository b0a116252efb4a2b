// From the arguments of cuBLAS and cuBLASLt to a call of ours that is at least as accurate. None
// of this touches a GPU.
#pragma once

#include "include/gemmbench.h"
#include "lib/preload/cublas.h"
#include "lib/preload/outcome.h"

typedef struct {
    const void *at;
    cudaDataType type;
    int64_t ld, stride;
} BlasMatrix;

// What cublasGemmStridedBatchedEx() takes, which can say all that the other forms can.
typedef struct {
    cublasOperation_t transa, transb;
    int64_t m, n, k, batch;
    const void *alpha, *beta;
    BlasMatrix a, b, c;
    int compute; // a cublasComputeType_t, or a cudaDataType as before CUDA 11
} BlasGemm;

// The product is column-major, and its scalars are on the host.
Outcome translate_gemm(const BlasGemm *gemm, cublasMath_t math, GemmbenchCall *call);
// False if translate_gemm() would read the scalars as another type than this.
bool has_scalar_type(const BlasGemm *gemm, cudaDataType type);
// As translate_gemm(), with the modes and the stream of a handle.
Outcome translate_with_handle(const Cublas *cublas, cublasHandle_t handle, const BlasGemm *gemm,
                              GemmbenchCall *call);

// The arguments of cublasLtMatmul() that bear on its result.
typedef struct {
    cublasLtMatmulDesc_t operation;
    const void *alpha, *beta;
    const void *a, *b, *c;
    void *d;
    cublasLtMatrixLayout_t a_layout, b_layout, c_layout, d_layout;
    cudaStream_t stream;
} LtMatmul;

// The multiplications of the product, for a quick look at its size.
double lt_volume(const Cublas *cublas, const LtMatmul *matmul);
// It reads only the attributes that we know.
Outcome translate_lt(const Cublas *cublas, const LtMatmul *matmul, GemmbenchCall *call);
// Whether all others, those of later versions included, are as in a new descriptor.
bool lt_is_plain(const Cublas *cublas, const LtMatmul *matmul);
