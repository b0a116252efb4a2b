// cuBLAS's candidates for a problem: cublasGemmEx, cuBLASLt's best guesses, or geam.
//
// cuBLAS is column-major, so it is asked for C' = B' A': its first operand is our B.
#include "lib/kernels/shape.h"
#include "tool/base/watch.h"
#include "tool/machine/gpu/context.h"
#include "tool/machine/gpu/gpu.h"

#include <cublasLt.h>
#include <cublas_v2.h>
#include <stdlib.h>

static const size_t workspace_bytes = 256 << 20;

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
    [TYPE_I32] = {false, CUDA_R_32I, CUBLAS_COMPUTE_32I}, // as an output only
};

static cublasHandle_t handle;
static cublasLtHandle_t lt_handle;
static void *workspace;

typedef struct {
    cublasOperation_t operation;
    cudaDataType type;
    int pitch;
    long long stride;
} Layout;

typedef struct {
    Runner runner;
    Problem problem;
    Layout layouts[OPERAND_COUNT];
    // For cuBLASLt.
    cublasLtMatmulDesc_t description;
    cublasLtMatrixLayout_t lt_layouts[OPERAND_COUNT];
    cublasLtMatmulAlgo_t algorithm;
} CublasRunner;

static void require_cublas(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS)
        machine_failed("cuBLAS failed: %s", cublasGetStatusString(status));
}

static bool cublas_succeeded(cublasStatus_t status, Reason *why) {
    return status == CUBLAS_STATUS_SUCCESS ||
           refuse(why, "cuBLAS: %s", cublasGetStatusString(status));
}

static void open_cublas(void) {
    if (handle)
        return;
    REQUIRE(cudaMalloc(&workspace, workspace_bytes));
    require_cublas(cublasCreate(&handle));
    require_cublas(cublasSetStream(handle, gpu.stream));
    require_cublas(cublasSetWorkspace(handle, workspace, workspace_bytes));
    require_cublas(cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH |
                                                 CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    require_cublas(cublasLtCreate(&lt_handle));
}

static Shape scales_of(const Problem *problem, Operands operands) {
    Shape shape;
    shape_set_scales(&shape, type_info(problem->type)->sum, operands.alpha, operands.beta);
    return shape;
}

static bool launch_gemm_ex(Runner *runner, Operands operands, Reason *why) {
    const CublasRunner *self = (CublasRunner *)runner;
    const Problem *problem = &self->problem;
    const Shape scales = scales_of(problem, operands);
    const Layout a = self->layouts[OPERAND_A], b = self->layouts[OPERAND_B],
                 c = self->layouts[OPERAND_C];
    const int m = (int)problem->m, n = (int)problem->n, k = (int)problem->k;
    void *const *at = operands.at;
    const cublasComputeType_t compute = types[problem->type].compute;
    if (problem->batch == 1)
        return cublas_succeeded(
            cublasGemmEx(handle, b.operation, a.operation, n, m, k, &scales.alpha, at[OPERAND_B],
                         b.type, b.pitch, at[OPERAND_A], a.type, a.pitch, &scales.beta,
                         at[OPERAND_C], c.type, c.pitch, compute, CUBLAS_GEMM_DEFAULT),
            why);
    return cublas_succeeded(
        cublasGemmStridedBatchedEx(handle, b.operation, a.operation, n, m, k, &scales.alpha,
                                   at[OPERAND_B], b.type, b.pitch, b.stride, at[OPERAND_A], a.type,
                                   a.pitch, a.stride, &scales.beta, at[OPERAND_C], c.type, c.pitch,
                                   c.stride, (int)problem->batch, compute, CUBLAS_GEMM_DEFAULT),
        why);
}

static bool launch_lt(Runner *runner, Operands operands, Reason *why) {
    const CublasRunner *self = (CublasRunner *)runner;
    const Shape scales = scales_of(&self->problem, operands);
    const cublasLtMatrixLayout_t *layouts = self->lt_layouts;
    void *const *at = operands.at;
    return cublas_succeeded(
        cublasLtMatmul(lt_handle, self->description, &scales.alpha, at[OPERAND_B],
                       layouts[OPERAND_B], at[OPERAND_A], layouts[OPERAND_A], &scales.beta,
                       at[OPERAND_C], layouts[OPERAND_C], at[OPERAND_C], layouts[OPERAND_C],
                       &self->algorithm, workspace, workspace_bytes, gpu.stream),
        why);
}

// An untransposed batch is one tall matrix.
static bool launch_geam(Runner *runner, Operands operands, Reason *why) {
    const CublasRunner *self = (CublasRunner *)runner;
    const Layout a = self->layouts[OPERAND_A], b = self->layouts[OPERAND_B];
    const int64_t rows = self->problem.m * self->problem.batch, n = self->problem.n;
    void *const *at = operands.at;
#define GEAM(call, one)                                                                            \
    call(handle, a.operation, b.operation, n, rows, one, at[OPERAND_A], a.pitch, one,              \
         at[OPERAND_B], b.pitch, at[OPERAND_C], n)
    return cublas_succeeded(self->problem.type == TYPE_F64 ? GEAM(cublasDgeam_64, &(double){1})
                                                           : GEAM(cublasSgeam_64, &(float){1}),
                            why);
}

static void destroy(Runner *runner) {
    CublasRunner *self = (CublasRunner *)runner;
    if (self->description) {
        cublasLtMatmulDescDestroy(self->description);
        for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
            cublasLtMatrixLayoutDestroy(self->lt_layouts[operand]);
    }
    free(self);
}

static CublasRunner *new_runner(const Problem *problem,
                                bool (*launch)(Runner *, Operands, Reason *)) {
    CublasRunner *self = allocate(sizeof *self);
    self->runner = (Runner){.launch = launch, .destroy = destroy};
    self->problem = *problem;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Matrix matrix = problem_matrix(problem, operand);
        self->layouts[operand] = (Layout){matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                                          types[problem_type(problem, operand)].data,
                                          (int)matrix.ld, matrix.rows * matrix.columns};
    }
    return self;
}

#define SET(kind, object, attribute, value)                                                        \
    require_cublas(cublasLt##kind##SetAttribute(object, attribute, &(value), sizeof(value)))

static CublasRunner *new_lt_runner(const Problem *problem) {
    CublasRunner *self = new_runner(problem, launch_lt);
    const int32_t batch = (int32_t)problem->batch;
    require_cublas(cublasLtMatmulDescCreate(&self->description, types[problem->type].compute,
                                            types[type_info(problem->type)->sum].data));
    SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_TRANSA,
        self->layouts[OPERAND_B].operation);
    SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_TRANSB,
        self->layouts[OPERAND_A].operation);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Layout layout = self->layouts[operand];
        require_cublas(cublasLtMatrixLayoutCreate(&self->lt_layouts[operand], layout.type,
                                                  layout.pitch, layout.stride / layout.pitch,
                                                  layout.pitch));
        SET(MatrixLayout, self->lt_layouts[operand], CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batch);
        if (batch > 1)
            SET(MatrixLayout, self->lt_layouts[operand],
                CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, layout.stride);
    }
    return self;
}

// Split-K may keep partial sums in C's type. Where that is narrower than the sums, this asks for
// full-width ones instead, and says whether the algorithm can do that.
static bool keep_sums_wide(const CublasRunner *self, cublasLtMatmulAlgo_t *algorithm) {
    const uint32_t wide = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    uint32_t scheme;
    require_cublas(cublasLtMatmulAlgoConfigGetAttribute(
        algorithm, CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, &scheme, sizeof scheme, NULL));
    if (type_bytes(self->problem.out) >= 4 || scheme == CUBLASLT_REDUCTION_SCHEME_NONE ||
        scheme == wide)
        return true;
    SET(MatmulAlgoConfig, algorithm, CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, wide);
    const cublasLtMatrixLayout_t *layouts = self->lt_layouts;
    cublasLtMatmulHeuristicResult_t checked;
    return cublasLtMatmulAlgoCheck(lt_handle, self->description, layouts[OPERAND_B],
                                   layouts[OPERAND_A], layouts[OPERAND_C], layouts[OPERAND_C],
                                   algorithm, &checked) == CUBLAS_STATUS_SUCCESS &&
           checked.workspaceSize <= workspace_bytes;
}

static int guess(const CublasRunner *self, uint32_t reductions,
                 cublasLtMatmulHeuristicResult_t *guesses) {
    cublasLtMatmulPreference_t preference;
    require_cublas(cublasLtMatmulPreferenceCreate(&preference));
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes);
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, reductions);
    const cublasLtMatrixLayout_t *layouts = self->lt_layouts;
    int count = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        lt_handle, self->description, layouts[OPERAND_B], layouts[OPERAND_A], layouts[OPERAND_C],
        layouts[OPERAND_C], preference, CUBLAS_GUESSES, guesses, &count);
    cublasLtMatmulPreferenceDestroy(preference);
    return status == CUBLAS_STATUS_SUCCESS ? count : 0;
}

// Asked for full-width sums alone, the heuristic drops its split-K guesses, which can be the best.
static int add_lt_runners(const Problem *problem, Runner **runners) {
    CublasRunner *asker = new_lt_runner(problem);
    cublasLtMatmulHeuristicResult_t guesses[2 * CUBLAS_GUESSES];
    int guessed = guess(asker, CUBLASLT_REDUCTION_SCHEME_MASK, guesses), count = 0;
    if (type_bytes(problem->out) < 4)
        guessed += guess(asker, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE, guesses + guessed);
    for (int i = 0; i < guessed; i++) {
        cublasLtMatmulAlgo_t *algorithm = &guesses[i].algo;
        bool is_new = keep_sums_wide(asker, algorithm);
        for (int earlier = 0; is_new && earlier < count; earlier++)
            is_new = memcmp(&((CublasRunner *)runners[earlier])->algorithm, algorithm,
                            sizeof *algorithm) != 0;
        if (!is_new)
            continue;
        CublasRunner *self = new_lt_runner(problem);
        self->algorithm = *algorithm;
        runners[count++] = &self->runner;
    }
    destroy(&asker->runner);
    return count;
}

int gpu_cublas_runners(const Problem *problem, Runner *runners[CUBLAS_CANDIDATE_LIMIT],
                       Reason *why) {
    const bool adds = problem->op == OP_ADD;
    if (!types[problem->type].exists || (adds && type_bytes(problem->type) < 4))
        return refuse(why, "cuBLAS has no call for %s", type_name(problem->type));
    if (adds && problem->batch > 1 && (problem->a_transposed || problem->b_transposed))
        return refuse(why, "cuBLAS has no call that adds transposed batches");
    open_cublas();
    runners[0] = &new_runner(problem, adds ? launch_geam : launch_gemm_ex)->runner;
    return adds ? 1 : 1 + add_lt_runners(problem, runners + 1);
}
