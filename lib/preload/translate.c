#include "lib/preload/translate.h"

#include "lib/base/type.h"

#include <stdlib.h>

// A combination of types that cuBLAS takes, and ours for it.
typedef struct {
    cudaDataType in, out;
    cublasComputeType_t compute;
    cudaDataType scalar;
    Type our_in, our_out, our_scalar;
} Types;

// Sums in f16 become sums in f32.
static const Types combinations[] = {
    {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, CUDA_R_32F, TYPE_F32, TYPE_F32, TYPE_F32},
    {CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F, CUDA_R_32F, TYPE_BF16, TYPE_BF16, TYPE_F32},
    {CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F, CUDA_R_32F, TYPE_BF16, TYPE_F32, TYPE_F32},
    {CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F, CUDA_R_32F, TYPE_F16, TYPE_F16, TYPE_F32},
    {CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F, CUDA_R_32F, TYPE_F16, TYPE_F32, TYPE_F32},
    {CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F, CUDA_R_16F, TYPE_F16, TYPE_F16, TYPE_F16},
    {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F, TYPE_TF32, TYPE_F32,
     TYPE_F32},
    {CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F, CUDA_R_64F, TYPE_F64, TYPE_F64, TYPE_F64},
    {CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, CUDA_R_32I, TYPE_I8, TYPE_I32, TYPE_I32},
    {CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F, CUDA_C_32F, TYPE_C64, TYPE_C64, TYPE_C64},
    {CUDA_C_64F, CUDA_C_64F, CUBLAS_COMPUTE_64F, CUDA_C_64F, TYPE_C128, TYPE_C128, TYPE_C128},
};

// What the environment tells cuBLAS, which reads it once too.
typedef enum { UNREAD, UNSET, ZERO, NONZERO } Setting;

static Setting read_setting(_Atomic Setting *setting, const char *name) {
    if (*setting == UNREAD) {
        const char *value = getenv(name);
        *setting = !value || !*value ? UNSET : strtol(value, NULL, 10) ? NONZERO : ZERO;
    }
    return *setting;
}

static Setting tf32_override(void) {
    static _Atomic Setting setting;
    return read_setting(&setting, "NVIDIA_TF32_OVERRIDE");
}

// cuBLAS may then be on its tensor cores too, at a speed that we cannot foresee.
static bool environment_changes(Type type) {
    static _Atomic Setting single, twofold;
    return type == TYPE_F64 ? read_setting(&twofold, "CUBLAS_EMULATE_DOUBLE_PRECISION") == NONZERO
           : type == TYPE_F32
               ? read_setting(&single, "CUBLAS_EMULATE_SINGLE_PRECISION") == NONZERO ||
                     tf32_override() == NONZERO
               : false;
}

static int stated_compute(const BlasGemm *gemm) {
    switch (gemm->compute) {
    case CUDA_R_16F:
        return CUBLAS_COMPUTE_16F;
    case CUDA_R_32F:
    case CUDA_C_32F:
        return CUBLAS_COMPUTE_32F;
    case CUDA_R_64F:
    case CUDA_C_64F:
        return CUBLAS_COMPUTE_64F;
    case CUDA_R_32I:
        return CUBLAS_COMPUTE_32I;
    default:
        return gemm->compute;
    }
}

static bool is_pedantic(int compute, int math) {
    return math == CUBLAS_PEDANTIC_MATH || compute == CUBLAS_COMPUTE_16F_PEDANTIC ||
           compute == CUBLAS_COMPUTE_32F_PEDANTIC || compute == CUBLAS_COMPUTE_64F_PEDANTIC ||
           compute == CUBLAS_COMPUTE_32I_PEDANTIC;
}

// NULL if we have none.
static const Types *find_types(const BlasGemm *gemm, int math) {
    const bool is_single = gemm->a.type == CUDA_R_32F || gemm->a.type == CUDA_C_32F;
    int compute = stated_compute(gemm);
    if (is_single && compute == CUBLAS_COMPUTE_32F && math == CUBLAS_TF32_TENSOR_OP_MATH)
        compute = CUBLAS_COMPUTE_32F_FAST_TF32;
    if (is_single && compute == CUBLAS_COMPUTE_32F_FAST_TF32 && tf32_override() == ZERO)
        compute = CUBLAS_COMPUTE_32F;
    // The oldest mode only allows f32 to drop to f16.
    if (math != CUBLAS_DEFAULT_MATH && math != CUBLAS_TF32_TENSOR_OP_MATH &&
        (math != CUBLAS_TENSOR_OP_MATH || is_single))
        return NULL;
    for (const Types *types = combinations; types < combinations + COUNT_OF(combinations); types++)
        if (types->in == gemm->a.type && types->in == gemm->b.type && types->out == gemm->c.type &&
            (int)types->compute == compute)
            return types;
    return NULL;
}

bool has_scalar_type(const BlasGemm *gemm, cudaDataType type) {
    const Types *types = find_types(gemm, CUBLAS_DEFAULT_MATH);
    return !types || types->scalar == type;
}

static bool read_scalar(const void *scalar, Type type, double *real, double *imaginary) {
    if (!scalar)
        return false;
    *real = element_load(type_info(type)->format, scalar, 0);
    if (type_is_complex(type))
        *imaginary = element_load(type_info(type)->format, scalar, 1);
    return isfinite(*real) && isfinite(*imaginary);
}

// Our library takes more than cuBLAS does, and a wrong call must get cuBLAS's error.
static bool cublas_allows(const BlasGemm *gemm) {
    const uint64_t steps = (uintptr_t)gemm->a.at | (uintptr_t)gemm->b.at | gemm->a.ld | gemm->b.ld;
    return (unsigned)gemm->transa <= CUBLAS_OP_C && (unsigned)gemm->transb <= CUBLAS_OP_C &&
           gemm->a.ld > 0 && gemm->b.ld > 0 && gemm->c.ld > 0 &&
           (gemm->a.type != CUDA_R_8I || steps % 4 == 0);
}

Outcome translate_gemm(const BlasGemm *gemm, cublasMath_t math, GemmbenchCall *call) {
    // We never add partial sums in a narrower type.
    const int mode = (int)math & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    if (is_pedantic(gemm->compute, mode))
        return OUTCOME_PEDANTIC;
    const Types *types = find_types(gemm, mode);
    if (!types || !cublas_allows(gemm) || environment_changes(type_part(types->our_in)))
        return OUTCOME_UNKNOWN;
    const bool is_complex = type_is_complex(types->our_in);
    *call = (GemmbenchCall){.type = (GemmbenchType)types->our_in,
                            .out = (GemmbenchType)types->our_out,
                            .column_major = true,
                            .a_transposed = gemm->transa != CUBLAS_OP_N,
                            .b_transposed = gemm->transb != CUBLAS_OP_N,
                            .a_conjugated = is_complex && gemm->transa == CUBLAS_OP_C,
                            .b_conjugated = is_complex && gemm->transb == CUBLAS_OP_C,
                            .m = gemm->m,
                            .n = gemm->n,
                            .k = gemm->k,
                            .batch = gemm->batch,
                            .a = gemm->a.at,
                            .b = gemm->b.at,
                            .c = (void *)gemm->c.at,
                            .lda = gemm->a.ld,
                            .ldb = gemm->b.ld,
                            .ldc = gemm->c.ld,
                            .stride_a = gemm->a.stride,
                            .stride_b = gemm->b.stride,
                            .stride_c = gemm->c.stride};
    return read_scalar(gemm->alpha, types->our_scalar, &call->alpha, &call->alpha_imag) &&
                   read_scalar(gemm->beta, types->our_scalar, &call->beta, &call->beta_imag)
               ? OUTCOME_OURS
               : OUTCOME_UNKNOWN;
}

Outcome translate_with_handle(const Cublas *cublas, cublasHandle_t handle, const BlasGemm *gemm,
                              GemmbenchCall *call) {
    cublasPointerMode_t pointers;
    cublasMath_t math;
    cudaStream_t stream;
    int sm_target;
    if (cublas->cublasGetPointerMode_v2(handle, &pointers) ||
        pointers != CUBLAS_POINTER_MODE_HOST ||
        cublas->cublasGetSmCountTarget(handle, &sm_target) || sm_target ||
        cublas->cublasGetMathMode(handle, &math) || cublas->cublasGetStream_v2(handle, &stream))
        return OUTCOME_UNKNOWN;
    const Outcome outcome = translate_gemm(gemm, math, call);
    call->stream = stream;
    return outcome;
}
