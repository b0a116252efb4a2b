// cuBLAS, loaded when it is first needed. That takes most of a second from a cold disk, which can
// then pass while the first kernel compiles.
#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>

#if CUBLAS_VERSION >= 120500
#define CUBLAS_GROUPED_CALLS(X) X(cublasGemmGroupedBatchedEx)
#else
#define CUBLAS_GROUPED_CALLS(X)
#endif

#define CUBLAS_CALLS(X)                                                                            \
    X(cublasCreate)                                                                                \
    X(cublasGetStatusString)                                                                       \
    X(cublasSetMathMode)                                                                           \
    X(cublasSetStream)                                                                             \
    X(cublasSetWorkspace)                                                                          \
    X(cublasGemmEx)                                                                                \
    X(cublasGemmStridedBatchedEx)                                                                  \
    X(cublasCgemm3m_64)                                                                            \
    X(cublasCgemm3mStridedBatched_64)                                                              \
    X(cublasZgemm3m_64)                                                                            \
    X(cublasSgeam_64)                                                                              \
    X(cublasDgeam_64)                                                                              \
    CUBLAS_GROUPED_CALLS(X)                                                                        \
    X(cublasLtGetVersion)                                                                          \
    X(cublasLtMatmul)                                                                              \
    X(cublasLtMatmulAlgoCheck)                                                                     \
    X(cublasLtMatmulAlgoConfigGetAttribute)                                                        \
    X(cublasLtMatmulAlgoConfigSetAttribute)                                                        \
    X(cublasLtMatmulAlgoGetHeuristic)                                                              \
    X(cublasLtMatmulDescCreate)                                                                    \
    X(cublasLtMatmulDescDestroy)                                                                   \
    X(cublasLtMatmulDescSetAttribute)                                                              \
    X(cublasLtMatmulPreferenceCreate)                                                              \
    X(cublasLtMatmulPreferenceDestroy)                                                             \
    X(cublasLtMatmulPreferenceSetAttribute)                                                        \
    X(cublasLtMatrixLayoutCreate)                                                                  \
    X(cublasLtMatrixLayoutDestroy)                                                                 \
    X(cublasLtMatrixLayoutSetAttribute)

typedef struct {
#define DECLARE_CALL(name) __typeof__(name) *(name);
    CUBLAS_CALLS(DECLARE_CALL)
#undef DECLARE_CALL
} CublasLibrary;

// Filled by gpu_load_cublas().
extern CublasLibrary cublas;
