// The real cuBLAS and cuBLASLt. A process may hold several versions, each loaded for one of its
// libraries alone, so the right one is found from the caller's address.
#pragma once

#include "lib/base/portable.h"

#include <cublasLt.h>

// cublas_api.h declares the half-precision calls only for C++.
#define DECLARE_HALF_GEMMS(suffix, Int)                                                            \
    cublasStatus_t cublasHgemm##suffix(cublasHandle_t, cublasOperation_t, cublasOperation_t, Int,  \
                                       Int, Int, const uint16_t *, const uint16_t *, Int,          \
                                       const uint16_t *, Int, const uint16_t *, uint16_t *, Int);  \
    cublasStatus_t cublasHgemmStridedBatched##suffix(                                              \
        cublasHandle_t, cublasOperation_t, cublasOperation_t, Int, Int, Int, const uint16_t *,     \
        const uint16_t *, Int, long long, const uint16_t *, Int, long long, const uint16_t *,      \
        uint16_t *, Int, long long, Int);
DECLARE_HALF_GEMMS(, int)
DECLARE_HALF_GEMMS(_64, int64_t)

#define GEMMS_OF_WIDTH(X, suffix)                                                                  \
    X(cublasHgemm##suffix)                                                                         \
    X(cublasSgemm_v2##suffix)                                                                      \
    X(cublasDgemm_v2##suffix)                                                                      \
    X(cublasCgemm_v2##suffix)                                                                      \
    X(cublasZgemm_v2##suffix)                                                                      \
    X(cublasHgemmStridedBatched##suffix)                                                           \
    X(cublasSgemmStridedBatched##suffix)                                                           \
    X(cublasDgemmStridedBatched##suffix)                                                           \
    X(cublasCgemmStridedBatched##suffix)                                                           \
    X(cublasZgemmStridedBatched##suffix)                                                           \
    X(cublasSgemmEx##suffix)                                                                       \
    X(cublasCgemmEx##suffix)                                                                       \
    X(cublasGemmEx##suffix)                                                                        \
    X(cublasGemmStridedBatchedEx##suffix)

#define CUBLAS_CALLS(X)                                                                            \
    GEMMS_OF_WIDTH(X, )                                                                            \
    GEMMS_OF_WIDTH(X, _64)                                                                         \
    X(cublasGetStream_v2)                                                                          \
    X(cublasGetPointerMode_v2)                                                                     \
    X(cublasGetMathMode)                                                                           \
    X(cublasGetSmCountTarget)

#define LT_CALLS(X)                                                                                \
    X(cublasLtMatmul)                                                                              \
    X(cublasLtMatmulDescInit_internal)                                                             \
    X(cublasLtMatmulDescGetAttribute)                                                              \
    X(cublasLtMatrixLayoutInit_internal)                                                           \
    X(cublasLtMatrixLayoutGetAttribute)

// A call that the library lacks is NULL.
typedef struct {
#define DECLARE_MEMBER(name) __typeof__(name) *(name);
    CUBLAS_CALLS(DECLARE_MEMBER)
    LT_CALLS(DECLARE_MEMBER)
#undef DECLARE_MEMBER
    // False if the caller must get cuBLAS itself, or if this version lacks a call that we need.
    bool may_replace;
} Cublas;

typedef enum { INTERFACE_CUBLAS, INTERFACE_LT, INTERFACE_COUNT } Interface;

// The library to which that code's calls would have gone without us, with that interface's calls.
// Never NULL.
const Cublas *cublas_of_caller(Interface interface, const void *caller);
