// An ordinary program of cuBLAS, to be run under --accelerate. It makes each call as linked, and
// again through dlsym(), which reaches cuBLAS itself. The numbers are small and whole, so both must
// give the same bits.
#include "lib/base/type.h"
#include "tests/unit/check.h"

#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

enum { M = 1409, N = 1301, K = 1203, LD = 1412, BYTES = 48 << 20 };
static const int64_t stride = (int64_t)LD * LD;

static cublasHandle_t handle;
static cudaStream_t stream;
static void *a, *b, *old_c, *c;
static char ours[BYTES], theirs[BYTES];

static void start(void) {
    CHECK(!cudaMalloc(&a, BYTES) && !cudaMalloc(&b, BYTES));
    CHECK(!cudaMalloc(&old_c, BYTES) && !cudaMalloc(&c, BYTES));
    CHECK(!cudaStreamCreate(&stream) && !cublasCreate_v2(&handle));
    CHECK(!cublasSetStream_v2(handle, stream));
}

// The period is a prime, so that no mistake in a stride goes unseen. No element is 0.
static void fill(void *array, Type type, int period) {
    const size_t bytes = (size_t)period * type_bytes(type);
    for (int i = 0; i < period; i++)
        element_store(type_info(type)->format, ours, i, (i * i / 7 + i) % 4 * 2 - 3);
    for (size_t done = bytes; done < BYTES; done += bytes)
        memcpy(ours + done, ours, MIN(bytes, BYTES - done));
    CHECK(!cudaMemcpy(array, ours, BYTES, cudaMemcpyDefault));
}

static void fill_all(Type in, Type out) {
    fill(a, in, 10007);
    fill(b, in, 10009);
    fill(old_c, out, 10037);
}

static void *real(const char *name) {
    const char *library = strstr(name, "Lt") ? "libcublasLt.so" : "libcublas.so";
    void *function = dlsym(dlopen(library, RTLD_LAZY), name);
    CHECK(function);
    return function;
}

#define RUN(call, result)                                                                          \
    CHECK(!cudaMemcpy(c, old_c, BYTES, cudaMemcpyDefault) && !(call) &&                            \
          !cudaMemcpy(result, c, BYTES, cudaMemcpyDefault))

#define COMPARE(name, ...)                                                                         \
    do {                                                                                           \
        RUN(name(__VA_ARGS__), ours);                                                              \
        RUN(((__typeof__(name) *)real(#name))(__VA_ARGS__), theirs);                               \
        CHECK_THAT(!memcmp(ours, theirs, BYTES), "%s differs", #name);                             \
    } while (0)

static const float two = 2, three = 3, zero = 0;

static void single_precision(void) {
    fill_all(TYPE_F32, TYPE_F32);
    COMPARE(cublasSgemm_v2, handle, CUBLAS_OP_T, CUBLAS_OP_N, M, N, K, &two, a, LD, b, K, &three, c,
            LD);
}

static void batches(void) {
    COMPARE(cublasSgemmStridedBatched_64, handle, CUBLAS_OP_T, CUBLAS_OP_N, M, N, K, &two, a, LD,
            stride, b, K, 0, &three, c, LD, stride, 5);
    COMPARE(cublasSgemmStridedBatched, handle, CUBLAS_OP_N, CUBLAS_OP_T, 7, 8, 9, &two, a, 7, 63, b,
            8, 72, &three, c, 7, 56, 100000);
}

// With A by columns, it has a bias and ReLU.
static void descriptors(cublasLtOrder_t order_of_a) {
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t of_a, of_b, of_c;
    const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_RELU_BIAS;
    cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    if (order_of_a == CUBLASLT_ORDER_COL) {
        cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                                       sizeof epilogue);
        cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &b, sizeof b);
    }
    cublasLtMatrixLayoutInit(&of_a, CUDA_R_32F, M, K, LD);
    cublasLtMatrixLayoutSetAttribute(&of_a, CUBLASLT_MATRIX_LAYOUT_ORDER, &order_of_a,
                                     sizeof order_of_a);
    cublasLtMatrixLayoutInit(&of_b, CUDA_R_32F, K, N, LD);
    cublasLtMatrixLayoutInit(&of_c, CUDA_R_32F, M, N, LD);
    COMPARE(cublasLtMatmul, (cublasLtHandle_t)handle, &operation, &two, a, &of_a, b, &of_b, &zero,
            old_c, &of_c, c, &of_c, NULL, NULL, 0, stream);
}

static void other_types(void) {
    const cuComplex alpha = {2, -1}, beta = {1, 4};
    COMPARE(cublasCgemm_v2, handle, CUBLAS_OP_C, CUBLAS_OP_T, M, N, K, &alpha, a, LD, b, LD, &beta,
            c, LD);
    fill_all(TYPE_BF16, TYPE_F32);
    COMPARE(cublasSgemmEx, handle, CUBLAS_OP_N, CUBLAS_OP_N, M, N, 2 * K, &two, a, CUDA_R_16BF, M,
            b, CUDA_R_16BF, 2 * K, &three, c, CUDA_R_32F, LD);
    fill_all(TYPE_I8, TYPE_I32);
    COMPARE(cublasGemmEx, handle, CUBLAS_OP_N, CUBLAS_OP_N, LD, LD, 2 * LD, &(int){1}, a, CUDA_R_8I,
            LD, b, CUDA_R_8I, 2 * LD, &(int){0}, c, CUDA_R_32I, LD, CUBLAS_COMPUTE_32I,
            CUBLAS_GEMM_DEFAULT);
}

int main(void) {
    start();
    single_precision();
    batches();
    descriptors(CUBLASLT_ORDER_COL);
    descriptors(CUBLASLT_ORDER_ROW);
    other_types();
    CHECK(!cublasDestroy_v2(handle) && !cudaDeviceReset());
    start();
    single_precision();
    return 0;
}
