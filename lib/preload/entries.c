// The functions of cuBLAS and cuBLASLt that we stand in for. Each takes its call, or passes on the
// very same arguments.
#include "lib/preload/account.h"
#include "lib/preload/engine.h"
#include "lib/preload/translate.h"

static Outcome offer_gemm(const Cublas *cublas, cublasHandle_t handle, const BlasGemm *gemm) {
    if ((double)gemm->m * (double)gemm->n * (double)gemm->k * (double)gemm->batch < LEAST_VOLUME)
        return OUTCOME_SMALL;
    GemmbenchCall call;
    const Route *route = NULL;
    Outcome outcome = translate_with_handle(cublas, handle, gemm, &call);
    if (outcome == OUTCOME_OURS)
        outcome = choose_route(&call, &route);
    return outcome == OUTCOME_OURS ? engine_run(route, &call) : outcome;
}

// The slower look at every attribute comes last.
static Outcome offer_matmul(const Cublas *cublas, const LtMatmul *matmul) {
    if (lt_volume(cublas, matmul) < LEAST_VOLUME)
        return OUTCOME_SMALL;
    GemmbenchCall call;
    const Route *route = NULL;
    Outcome outcome = translate_lt(cublas, matmul, &call);
    if (outcome == OUTCOME_OURS)
        outcome = choose_route(&call, &route);
    if (outcome == OUTCOME_OURS && !lt_is_plain(cublas, matmul))
        return OUTCOME_UNKNOWN;
    return outcome == OUTCOME_OURS ? engine_run(route, &call) : outcome;
}

// False if the call is still for cuBLAS to do.
static bool settle(Outcome outcome, cublasStatus_t *status) {
    account_count(outcome);
    *status = outcome == OUTCOME_OURS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
    return outcome == OUTCOME_OURS || outcome == OUTCOME_SPOILT;
}

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define OFFER_OR_FORWARD(name, interface, offer, ...)                                              \
    const Cublas *cublas = cublas_of_caller(interface, __builtin_return_address(0));               \
    cublasStatus_t status;                                                                         \
    if (!cublas->name)                                                                             \
        return CUBLAS_STATUS_NOT_INITIALIZED;                                                      \
    if (cublas->may_replace && handle && settle(offer, &status))                                   \
        return status;                                                                             \
    return cublas->name(handle, __VA_ARGS__)

#define HEAD(Int)                                                                                  \
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, Int m, Int n, Int k

// The rest are the arguments that follow k.
#define GEMM_BODY(name, batch, a_matrix, b_matrix, c_matrix, compute, ...)                         \
    const BlasGemm gemm = {transa, transb, m,        n,        k,        batch,                    \
                           alpha,  beta,   a_matrix, b_matrix, c_matrix, compute};                 \
    OFFER_OR_FORWARD(name, INTERFACE_CUBLAS, offer_gemm(cublas, handle, &gemm), transa, transb, m, \
                     n, k, __VA_ARGS__)

#define SINGLE(x, type) ((BlasMatrix){x, type, ld##x, 0})
#define STRIDED(x, type) ((BlasMatrix){x, type, ld##x, stride_##x})

// A data type serves as the compute type of the same precision.
#define TYPED_GEMMS(single, strided, Int, T, type)                                                 \
    cublasStatus_t single(HEAD(Int), const T *alpha, const T *a, Int lda, const T *b, Int ldb,     \
                          const T *beta, T *c, Int ldc) {                                          \
        GEMM_BODY(single, 1, SINGLE(a, type), SINGLE(b, type), SINGLE(c, type), type, alpha, a,    \
                  lda, b, ldb, beta, c, ldc);                                                      \
    }                                                                                              \
    cublasStatus_t strided(HEAD(Int), const T *alpha, const T *a, Int lda, long long stride_a,     \
                           const T *b, Int ldb, long long stride_b, const T *beta, T *c, Int ldc,  \
                           long long stride_c, Int batch) {                                        \
        GEMM_BODY(strided, batch, STRIDED(a, type), STRIDED(b, type), STRIDED(c, type), type,      \
                  alpha, a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, stride_c, batch);       \
    }

#define MIXED_GEMM(name, Int, T)                                                                   \
    cublasStatus_t name(HEAD(Int), const T *alpha, const void *a, cudaDataType a_type, Int lda,    \
                        const void *b, cudaDataType b_type, Int ldb, const T *beta, void *c,       \
                        cudaDataType c_type, Int ldc) {                                            \
        GEMM_BODY(name, 1, SINGLE(a, a_type), SINGLE(b, b_type), SINGLE(c, c_type),                \
                  CUBLAS_COMPUTE_32F, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type,      \
                  ldc);                                                                            \
    }

#define EX_GEMMS(single, strided, Int)                                                             \
    cublasStatus_t single(HEAD(Int), const void *alpha, const void *a, cudaDataType a_type,        \
                          Int lda, const void *b, cudaDataType b_type, Int ldb, const void *beta,  \
                          void *c, cudaDataType c_type, Int ldc, cublasComputeType_t compute,      \
                          cublasGemmAlgo_t algo) {                                                 \
        GEMM_BODY(single, 1, SINGLE(a, a_type), SINGLE(b, b_type), SINGLE(c, c_type), compute,     \
                  alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc, compute, algo);     \
    }                                                                                              \
    cublasStatus_t strided(HEAD(Int), const void *alpha, const void *a, cudaDataType a_type,       \
                           Int lda, long long stride_a, const void *b, cudaDataType b_type,        \
                           Int ldb, long long stride_b, const void *beta, void *c,                 \
                           cudaDataType c_type, Int ldc, long long stride_c, Int batch,            \
                           cublasComputeType_t compute, cublasGemmAlgo_t algo) {                   \
        GEMM_BODY(strided, batch, STRIDED(a, a_type), STRIDED(b, b_type), STRIDED(c, c_type),      \
                  compute, alpha, a, a_type, lda, stride_a, b, b_type, ldb, stride_b, beta, c,     \
                  c_type, ldc, stride_c, batch, compute, algo);                                    \
    }

#define ALL_GEMMS(suffix, Int)                                                                     \
    TYPED_GEMMS(cublasHgemm##suffix, cublasHgemmStridedBatched##suffix, Int, uint16_t, CUDA_R_16F) \
    TYPED_GEMMS(cublasSgemm_v2##suffix, cublasSgemmStridedBatched##suffix, Int, float, CUDA_R_32F) \
    TYPED_GEMMS(cublasDgemm_v2##suffix, cublasDgemmStridedBatched##suffix, Int, double,            \
                CUDA_R_64F)                                                                        \
    TYPED_GEMMS(cublasCgemm_v2##suffix, cublasCgemmStridedBatched##suffix, Int, cuComplex,         \
                CUDA_C_32F)                                                                        \
    TYPED_GEMMS(cublasZgemm_v2##suffix, cublasZgemmStridedBatched##suffix, Int, cuDoubleComplex,   \
                CUDA_C_64F)                                                                        \
    MIXED_GEMM(cublasSgemmEx##suffix, Int, float)                                                  \
    MIXED_GEMM(cublasCgemmEx##suffix, Int, cuComplex)                                              \
    EX_GEMMS(cublasGemmEx##suffix, cublasGemmStridedBatchedEx##suffix, Int)

ALL_GEMMS(, int)
ALL_GEMMS(_64, int64_t)

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                              const void *alpha, const void *a, cublasLtMatrixLayout_t a_layout,
                              const void *b, cublasLtMatrixLayout_t b_layout, const void *beta,
                              const void *c, cublasLtMatrixLayout_t c_layout, void *d,
                              cublasLtMatrixLayout_t d_layout, const cublasLtMatmulAlgo_t *algo,
                              void *workspace, size_t workspace_bytes, cudaStream_t stream) {
    const LtMatmul matmul = {operation, alpha,    beta,     a,        b,        c,
                             d,         a_layout, b_layout, c_layout, d_layout, stream};
    OFFER_OR_FORWARD(cublasLtMatmul, INTERFACE_LT, offer_matmul(cublas, &matmul), operation, alpha,
                     a, a_layout, b, b_layout, beta, c, c_layout, d, d_layout, algo, workspace,
                     workspace_bytes, stream);
}
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
