#include "tool/machine/gpu/cublas_call.h"

#include "tool/base/watch.h"
#include "tool/machine/gpu/context.h"
#include "tool/machine/gpu/gpu.h"

static const struct {
    bool exists;
    cudaDataType data;
    cublasComputeType_t compute;
} types[TYPE_COUNT] = {
    [TYPE_F64] = {true, CUDA_R_64F, CUBLAS_COMPUTE_64F},
    [TYPE_F32] = {true, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    [TYPE_TF32] = {true, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32},
    [TYPE_F16] = {true, CUDA_R_16F, CUBLAS_COMPUTE_32F},
    [TYPE_BF16] = {true, CUDA_R_16BF, CUBLAS_COMPUTE_32F},
    [TYPE_E4M3] = {true, CUDA_R_8F_E4M3, CUBLAS_COMPUTE_32F},
    [TYPE_I8] = {true, CUDA_R_8I, CUBLAS_COMPUTE_32I},
    [TYPE_C64] = {true, CUDA_C_32F, CUBLAS_COMPUTE_32F},
    [TYPE_C128] = {true, CUDA_C_64F, CUBLAS_COMPUTE_64F},
    [TYPE_I32] = {false, CUDA_R_32I, CUBLAS_COMPUTE_32I}, // as an output only
};

bool cublas_takes(Type type) {
    return types[type].exists;
}

cudaDataType cublas_type(Type type) {
    return types[type].data;
}

void require_cublas(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS)
        machine_failed("cuBLAS failed: %s", cublas.cublasGetStatusString(status));
}

bool cublas_succeeded(cublasStatus_t status, Reason *why) {
    return status == CUBLAS_STATUS_SUCCESS ||
           refuse(why, "cuBLAS: %s", cublas.cublasGetStatusString(status));
}

void *cublas_workspace(void) {
    static void *workspace;
    if (!workspace)
        REQUIRE(cudaMalloc(&workspace, CUBLAS_WORKSPACE_BYTES));
    return workspace;
}

cublasHandle_t cublas_handle(void) {
    static cublasHandle_t handle;
    if (handle)
        return handle;
    gpu_load_cublas();
    require_cublas(cublas.cublasCreate(&handle));
    require_cublas(cublas.cublasSetStream(handle, gpu.stream));
    require_cublas(cublas.cublasSetWorkspace(handle, cublas_workspace(), CUBLAS_WORKSPACE_BYTES));
    require_cublas(cublas.cublasSetMathMode(
        handle, CUBLAS_DEFAULT_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    return handle;
}

static CublasMatrix matrix_of(const Problem *problem, Operand operand) {
    const Matrix matrix = problem_matrix(problem, operand);
    const Type type = problem_type(problem, operand);
    const int64_t steps =
        problem->storage[operand].offset | (problem->batch > 1 ? matrix.stride : 0);
    const int64_t address_bits = steps * type_bytes(type) | 256;
    const bool conjugated = operand == OPERAND_A ? problem->a_conjugated
                                                 : operand == OPERAND_B && problem->b_conjugated;
    return (CublasMatrix){.operand = operand,
                          .operation = matrix.transposed == problem->column_major ? CUBLAS_OP_N
                                       : conjugated                               ? CUBLAS_OP_C
                                                                                  : CUBLAS_OP_T,
                          .type = types[type].data,
                          .rows = matrix_line_length(matrix),
                          .columns = matrix_lines(matrix),
                          .ld = matrix.ld,
                          .stride = matrix.stride,
                          .alignment = (uint32_t)(address_bits & -address_bits)};
}

CublasCall cublas_call(const Problem *problem) {
    const bool a_is_first = problem->column_major || problem->op == OP_ADD;
    // cuBLAS sums in f16 only for a C of f16.
    const bool is_narrow = problem->narrow_sums && problem->out == TYPE_F16;
    return (CublasCall){.problem = *problem,
                        .first = matrix_of(problem, a_is_first ? OPERAND_A : OPERAND_B),
                        .second = matrix_of(problem, a_is_first ? OPERAND_B : OPERAND_A),
                        .result = matrix_of(problem, OPERAND_C),
                        .compute = is_narrow ? CUBLAS_COMPUTE_16F : types[problem->type].compute,
                        .scalar_type = is_narrow ? TYPE_F16 : type_info(problem->type)->sum};
}

CublasScalars cublas_scalars(const CublasCall *call, Operands operands) {
    const Format format = type_info(call->scalar_type)->format;
    CublasScalars scalars;
    element_store(format, scalars.alpha, 0, operands.alpha);
    element_store(format, scalars.alpha, 1, operands.alpha_imag);
    element_store(format, scalars.beta, 0, operands.beta);
    element_store(format, scalars.beta, 1, operands.beta_imag);
    return scalars;
}
