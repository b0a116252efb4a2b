// From cuBLAS's arguments to ours, and the choice of what to take. cuBLASLt's descriptors are the
// real ones, which need no GPU.
#include "lib/preload/choice.h"
#include "lib/preload/translate.h"
#include "tests/unit/check.h"
#include "tests/unit/devices.h"

static _Alignas(256) char a[256], b[256], c[256], d[256], bias[256];
static const float two[] = {2, 3}, zero[] = {0, 0};

static const BlasGemm good = {.transa = CUBLAS_OP_C,
                              .m = 3000,
                              .n = 2000,
                              .k = 1000,
                              .batch = 2,
                              .alpha = two,
                              .beta = zero,
                              .a = {a, CUDA_R_32F, 1008, 11},
                              .b = {b, CUDA_R_32F, 1016, 0},
                              .c = {c, CUDA_R_32F, 3008, 8000000},
                              .compute = CUBLAS_COMPUTE_32F};
static BlasGemm gemm;
static cublasMath_t math;
static GemmbenchCall call;

// Translates the good product after these assignments.
#define WITH(...) (gemm = good, math = 0, __VA_ARGS__, translate_gemm(&gemm, math, &call))

static void set_types(cudaDataType in, cudaDataType out, int compute) {
    gemm.a.type = gemm.b.type = in;
    gemm.c.type = out;
    gemm.compute = compute;
}

static void check_operands(const void *result) {
    CHECK(call.m == 3000 && call.n == 2000 && call.k == 1000 && call.batch == 2);
    CHECK(call.a == a && call.b == b && call.c == result && call.alpha == 2 && call.beta == 0);
    CHECK(call.lda == 1008 && call.ldb == 1016 && call.ldc == 3008);
    CHECK(call.stride_a == 11 && call.stride_b == 0 && call.stride_c == 8000000);
    CHECK(call.column_major && call.a_transposed && !call.a_conjugated && !call.b_transposed);
    CHECK(call.type == GEMMBENCH_F32 && call.out == GEMMBENCH_F32 && call.alpha_imag == 0);
}

static void types_and_scalars_are_read(void) {
    CHECK(translate_gemm(&good, 0, &call) == OUTCOME_OURS);
    check_operands(c);
    CHECK(!WITH(set_types(CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F)));
    CHECK(call.type == GEMMBENCH_BF16 && call.out == GEMMBENCH_F32 && call.alpha == 2);
    const uint16_t half = 0xBE00;
    CHECK(!WITH(set_types(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F), gemm.alpha = &half));
    CHECK(call.type == GEMMBENCH_F16 && call.alpha == -1.5);
    const int32_t whole = -7;
    CHECK(!WITH(set_types(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I), gemm.alpha = &whole));
    CHECK(call.type == GEMMBENCH_I8 && call.out == GEMMBENCH_I32 && call.alpha == -7);
    const double tenth = 0.1;
    CHECK(!WITH(set_types(CUDA_R_64F, CUDA_R_64F, CUDA_R_64F), gemm.alpha = gemm.beta = &tenth));
    CHECK(call.type == GEMMBENCH_F64 && call.beta == 0.1);
    CHECK(!WITH(set_types(CUDA_C_32F, CUDA_C_32F, CUDA_C_32F), gemm.transb = CUBLAS_OP_T));
    CHECK(call.type == GEMMBENCH_C64 && call.alpha == 2 && call.alpha_imag == 3);
    CHECK(call.a_transposed && call.a_conjugated && call.b_transposed && !call.b_conjugated);
}

static void accuracy_is_as_asked(void) {
    CHECK(!WITH(math = CUBLAS_TF32_TENSOR_OP_MATH) && call.type == GEMMBENCH_TF32);
    CHECK(!WITH(gemm.compute = CUBLAS_COMPUTE_32F_FAST_TF32) && call.type == GEMMBENCH_TF32);
    CHECK(!WITH(math = CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) &&
          call.type == GEMMBENCH_F32);
    CHECK(WITH(math = CUBLAS_PEDANTIC_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) ==
          OUTCOME_PEDANTIC);
    CHECK(WITH(gemm.compute = CUBLAS_COMPUTE_32F_PEDANTIC) == OUTCOME_PEDANTIC);
}

#define UNKNOWN(...) CHECK(WITH(__VA_ARGS__) == OUTCOME_UNKNOWN)

static void all_else_is_left(void) {
    const float not_a_number = NAN;
    UNKNOWN(math = CUBLAS_TENSOR_OP_MATH);
    UNKNOWN(math = 4);
    UNKNOWN(math = 32);
    UNKNOWN(gemm.compute = CUBLAS_COMPUTE_32F_FAST_16BF);
    UNKNOWN(gemm.compute = CUBLAS_COMPUTE_64F);
    UNKNOWN(gemm.b.type = CUDA_R_16F);
    UNKNOWN(gemm.transb = CUBLAS_OP_CONJG);
    UNKNOWN(gemm.c.ld = 0);
    UNKNOWN(gemm.beta = NULL);
    UNKNOWN(gemm.alpha = &not_a_number);
    UNKNOWN(set_types(CUDA_R_8I, CUDA_R_32F, CUBLAS_COMPUTE_32F));
    UNKNOWN(set_types(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I), gemm.a.ld++);
    UNKNOWN(set_types(CUDA_C_32F, CUDA_C_32F, CUDA_C_32F), math = CUBLAS_TF32_TENSOR_OP_MATH);
}

static cublasLtMatmulDescOpaque_t operation;
static cublasLtMatrixLayoutOpaque_t layouts[4];
static LtMatmul matmul;

#define SET(name, Type, value)                                                                     \
    cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_##name, &(Type){value},        \
                                   sizeof(Type))
#define SET_LAYOUT(index, name, Type, value)                                                       \
    cublasLtMatrixLayoutSetAttribute(&layouts[index], CUBLASLT_MATRIX_LAYOUT_##name,               \
                                     &(Type){value}, sizeof(Type))

static void describe_good_product(void) {
    const BlasMatrix matrices[] = {good.a, good.b, good.c, good.c};
    const int64_t rows[] = {good.k, good.k, good.m, good.m},
                  columns[] = {good.m, good.n, good.n, good.n};
    for (int i = 0; i < COUNT_OF(layouts); i++) {
        cublasLtMatrixLayoutInit(&layouts[i], CUDA_R_32F, rows[i], columns[i], matrices[i].ld);
        SET_LAYOUT(i, BATCH_COUNT, int32_t, 2);
        SET_LAYOUT(i, STRIDED_BATCH_OFFSET, int64_t, matrices[i].stride);
    }
    cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    SET(TRANSA, int32_t, CUBLAS_OP_T);
    SET(BIAS_POINTER, void *, bias);
    matmul = (LtMatmul){&operation,  two,         zero,        a,           b,           c, d,
                        &layouts[0], &layouts[1], &layouts[2], &layouts[3], (void *)bias};
}

static bool lt_translates(void) {
    const Cublas *cublas = cublas_of_caller(INTERFACE_LT, lt_translates);
    CHECK(cublas->may_replace);
    return translate_lt(cublas, &matmul, &call) == OUTCOME_OURS && lt_is_plain(cublas, &matmul);
}

#define LT_WITH(...) (describe_good_product(), __VA_ARGS__, lt_translates())

static void descriptors_are_read(void) {
    CHECK(LT_WITH((void)0) && !call.epilogue && call.stream == (void *)bias);
    check_operands(d);
    CHECK(lt_volume(cublas_of_caller(INTERFACE_LT, lt_translates), &matmul) == 12e9);
    CHECK(LT_WITH(matmul.beta = two, matmul.c = d) && call.beta == 2);
    CHECK(LT_WITH(SET(EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_BIAS)) &&
          call.epilogue == GEMMBENCH_BIAS && call.bias == bias);
    CHECK(LT_WITH(SET(EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_RELU_BIAS)) &&
          call.epilogue == GEMMBENCH_BIAS_RELU);
    CHECK(LT_WITH(SET(EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_GELU_BIAS),
                  SET(BIAS_DATA_TYPE, int32_t, CUDA_R_32F)) &&
          call.epilogue == GEMMBENCH_BIAS_GELU);
    CHECK(LT_WITH(SET_LAYOUT(0, ORDER, int32_t, CUBLASLT_ORDER_ROW)) && call.column_major &&
          !call.a_transposed && !call.b_transposed);
    CHECK(LT_WITH(SET_LAYOUT(2, ORDER, int32_t, CUBLASLT_ORDER_ROW),
                  SET_LAYOUT(3, ORDER, int32_t, CUBLASLT_ORDER_ROW)) &&
          !call.column_major && !call.a_transposed && call.b_transposed);
    SET(EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_BIAS);
    CHECK(!lt_translates());
}

static void other_attributes_are_left(void) {
    CHECK(!LT_WITH(matmul.beta = two));
    CHECK(!LT_WITH(matmul.beta = two, matmul.c = d, SET_LAYOUT(2, LD, int64_t, 3000)));
    CHECK(!LT_WITH(matmul.b_layout = NULL));
    // A scalar on the device must not even be read.
    CHECK(!LT_WITH(SET(POINTER_MODE, int32_t, CUBLASLT_POINTER_MODE_DEVICE),
                   matmul.alpha = (void *)8));
    CHECK(!LT_WITH(SET(SCALE_TYPE, int32_t, CUDA_R_16F)));
    CHECK(!LT_WITH(SET(EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_RELU)));
    CHECK(!LT_WITH(SET(EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_GELU_AUX_BIAS)));
    CHECK(!LT_WITH(SET(EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_BIAS),
                   SET(BIAS_DATA_TYPE, int32_t, CUDA_R_16F)));
    CHECK(!LT_WITH(SET(BIAS_BATCH_STRIDE, int64_t, 3000)));
    CHECK(!LT_WITH(SET(TRANSC, int32_t, CUBLAS_OP_T)));
    CHECK(!LT_WITH(SET(FILL_MODE, int32_t, CUBLAS_FILL_MODE_LOWER)));
    CHECK(!LT_WITH(SET(SM_COUNT_TARGET, int32_t, 100)));
    CHECK(!LT_WITH(SET(A_SCALE_POINTER, void *, a)));
    CHECK(!LT_WITH(SET(AMAX_D_POINTER, void *, a)));
    CHECK(!LT_WITH(SET_LAYOUT(1, ROWS, uint64_t, 999)));
    CHECK(!LT_WITH(SET_LAYOUT(1, BATCH_COUNT, int32_t, 1)));
    CHECK(!LT_WITH(SET_LAYOUT(0, ORDER, int32_t, CUBLASLT_ORDER_COL32)));
    CHECK(!LT_WITH(SET_LAYOUT(3, PLANE_OFFSET, int64_t, 64)));
}

// The kernel that takes a dense, row-major product, or "" if it is left to cuBLAS.
static const char *taker(int arch, GemmbenchType type, int m, int n, int k, int batch) {
    call = (GemmbenchCall){.type = type,
                           .out = (GemmbenchType)type_info((Type)type)->out,
                           .m = m,
                           .n = n,
                           .k = k,
                           .batch = batch,
                           .alpha = 1,
                           .lda = k,
                           .ldb = n,
                           .ldc = n,
                           .stride_a = (int64_t)m * k,
                           .stride_b = (int64_t)k * n,
                           .stride_c = (int64_t)m * n};
    const Device device = test_device(arch);
    const Route *route;
    Work work;
    Plan plan;
    Reason why;
    CHECK(call_to_work(&call, &device, false, &work, &why));
    if (choose_route(&call, &route) != OUTCOME_OURS || !route_follow(route, &device, &work))
        return "";
    const Request request = {.problem = work.problem,
                             .tile = work.tile,
                             .device = &device,
                             .defines = work.defines,
                             .workspace_limit = work.workspace_limit};
    CHECK_THAT(kernel_plan(work.kernel, &request, &plan, &why), "%s", why.text);
    return plan.seconds < work.seconds_to_beat ? plan.kernel : "";
}

#define TAKER(name, ...) CHECK(!strcmp(taker(__VA_ARGS__), name))

static void only_clear_gains_are_taken(void) {
    TAKER("split", 90, GEMMBENCH_F32, 8192, 768, 768, 1);
    TAKER("split", 80, GEMMBENCH_F32, 4096, 4096, 4096, 1);
    TAKER("split", 90, GEMMBENCH_F64, 8192, 8192, 8192, 1);
    TAKER("split", 90, GEMMBENCH_C64, 2048, 2048, 2048, 1);
    TAKER("split", 90, GEMMBENCH_C128, 4096, 4096, 4096, 1);
    TAKER("wgmma", 90, GEMMBENCH_BF16, 8192, 50257, 768, 1);
    TAKER("wgmma", 90, GEMMBENCH_TF32, 4097, 4097, 4097, 1);
    TAKER("wgmma", 90, GEMMBENCH_I8, 4096, 4096, 4096, 1);
    TAKER("tiny", 90, GEMMBENCH_F64, 4, 4, 4, 1 << 18);
    TAKER("", 90, GEMMBENCH_F32, 64, 64, 64, 1);
    TAKER("", 90, GEMMBENCH_F32, 8192, 8192, 64, 1);
    TAKER("", 90, GEMMBENCH_F64, 2048, 2048, 2048, 1);
    TAKER("", 90, GEMMBENCH_BF16, 4096, 4096, 4096, 1);
    TAKER("", 89, GEMMBENCH_F32, 4096, 4096, 4096, 1);
    TAKER("", 100, GEMMBENCH_BF16, 8192, 50257, 768, 1);
}

// The environment is read once, so each setting has a run of its own.
int main(int count, char **words) {
    if (count > 1 && !strcmp(words[1], "forwards-f32")) {
        UNKNOWN((void)0);
        CHECK(!WITH(set_types(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F)));
    } else if (count > 1) {
        CHECK(!WITH(math = CUBLAS_TF32_TENSOR_OP_MATH) && call.type == GEMMBENCH_F32);
    } else {
        types_and_scalars_are_read();
        accuracy_is_as_asked();
        all_else_is_left();
        descriptors_are_read();
        other_attributes_are_left();
        only_clear_gains_are_taken();
    }
    return 0;
}
