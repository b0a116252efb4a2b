// cuBLAS is column-major, so for a row-major C it is asked for C' = B' A', with our B first.
#include "tool/machine/gpu/cublas.h"

#include "lib/base/kinds.h"
#include "lib/base/storage.h"
#include "lib/plan/plan.h"
#include "tool/base/watch.h"
#include "tool/machine/gpu/context.h"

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

// An operand in cuBLAS's terms: its columns are our lines.
typedef struct {
    Operand operand;
    cublasOperation_t operation;
    cudaDataType type;
    int64_t rows, columns, ld, stride;
    uint32_t alignment;               // in bytes, of every item's first element
    cublasLtMatrixLayout_t lt_layout; // for cuBLASLt
} Layout;

typedef struct {
    Runner runner;
    Problem problem;
    Layout first, second, result;
    // For cuBLASLt.
    cublasLtMatmulDesc_t description;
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
    shape_set_scalars(
        &shape, &(Problem){.type = problem->type, .alpha = operands.alpha, .beta = operands.beta});
    return shape;
}

static bool launch_gemm_ex(Runner *runner, Operands operands, Reason *why) {
    const CublasRunner *self = (CublasRunner *)runner;
    const Problem *problem = &self->problem;
    const Shape scales = scales_of(problem, operands);
    const Layout a = self->first, b = self->second, c = self->result;
    const int m = (int)c.rows, n = (int)c.columns, k = (int)problem->k;
    void *const *at = operands.at;
    const cublasComputeType_t compute = types[problem->type].compute;
    if (problem->batch == 1)
        return cublas_succeeded(
            cublasGemmEx(handle, a.operation, b.operation, m, n, k, &scales.alpha, at[a.operand],
                         a.type, (int)a.ld, at[b.operand], b.type, (int)b.ld, &scales.beta,
                         at[c.operand], c.type, (int)c.ld, compute, CUBLAS_GEMM_DEFAULT),
            why);
    return cublas_succeeded(cublasGemmStridedBatchedEx(
                                handle, a.operation, b.operation, m, n, k, &scales.alpha,
                                at[a.operand], a.type, (int)a.ld, a.stride, at[b.operand], b.type,
                                (int)b.ld, b.stride, &scales.beta, at[c.operand], c.type, (int)c.ld,
                                c.stride, (int)problem->batch, compute, CUBLAS_GEMM_DEFAULT),
                            why);
}

#define SET(kind, object, attribute, value)                                                        \
    require_cublas(cublasLt##kind##SetAttribute(object, attribute, &(value), sizeof(value)))

static bool launch_lt(Runner *runner, Operands operands, Reason *why) {
    const CublasRunner *self = (CublasRunner *)runner;
    const Shape scales = scales_of(&self->problem, operands);
    const Layout a = self->first, b = self->second, c = self->result;
    void *const *at = operands.at;
    if (operands.bias)
        SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_BIAS_POINTER, operands.bias);
    return cublas_succeeded(cublasLtMatmul(lt_handle, self->description, &scales.alpha,
                                           at[a.operand], a.lt_layout, at[b.operand], b.lt_layout,
                                           &scales.beta, at[c.operand], c.lt_layout, at[c.operand],
                                           c.lt_layout, &self->algorithm, workspace,
                                           workspace_bytes, gpu.stream),
                            why);
}

static bool launch_geam(Runner *runner, Operands operands, Reason *why) {
    const CublasRunner *self = (CublasRunner *)runner;
    const Layout a = self->first, b = self->second, c = self->result;
    void *const *at = operands.at;
#define GEAM(call, one)                                                                            \
    call(handle, a.operation, b.operation, c.rows, c.columns, one, at[a.operand], a.ld, one,       \
         at[b.operand], b.ld, at[c.operand], c.ld)
    return cublas_succeeded(self->problem.type == TYPE_F64 ? GEAM(cublasDgeam_64, &(double){1})
                                                           : GEAM(cublasSgeam_64, &(float){1}),
                            why);
}

static void destroy(Runner *runner) {
    CublasRunner *self = (CublasRunner *)runner;
    if (self->description) {
        cublasLtMatmulDescDestroy(self->description);
        cublasLtMatrixLayoutDestroy(self->first.lt_layout);
        cublasLtMatrixLayoutDestroy(self->second.lt_layout);
        cublasLtMatrixLayoutDestroy(self->result.lt_layout);
    }
    free(self);
}

static Layout layout_of(const Problem *problem, Operand operand) {
    const Matrix matrix = problem_matrix(problem, operand);
    const Type type = problem_type(problem, operand);
    const int64_t steps =
        problem->storage[operand].offset | (problem->batch > 1 ? matrix.stride : 0);
    const int64_t address_bits = steps * type_bytes(type) | 256;
    return (Layout){.operand = operand,
                    .operation =
                        matrix.transposed == problem->column_major ? CUBLAS_OP_N : CUBLAS_OP_T,
                    .type = types[type].data,
                    .rows = matrix_line_length(matrix),
                    .columns = matrix_lines(matrix),
                    .ld = matrix.ld,
                    .stride = matrix.stride,
                    .alignment = (uint32_t)(address_bits & -address_bits)};
}

static CublasRunner *new_runner(const Problem *problem,
                                bool (*launch)(Runner *, Operands, Reason *)) {
    CublasRunner *self = allocate(sizeof *self);
    self->runner = (Runner){.launch = launch, .destroy = destroy};
    self->problem = *problem;
    const bool a_is_first = problem->column_major || problem->op == OP_ADD;
    self->first = layout_of(problem, a_is_first ? OPERAND_A : OPERAND_B);
    self->second = layout_of(problem, a_is_first ? OPERAND_B : OPERAND_A);
    self->result = layout_of(problem, OPERAND_C);
    return self;
}

static void create_lt_layout(Layout *layout, int32_t batch) {
    require_cublas(cublasLtMatrixLayoutCreate(&layout->lt_layout, layout->type, layout->rows,
                                              layout->columns, layout->ld));
    SET(MatrixLayout, layout->lt_layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batch);
    if (batch > 1)
        SET(MatrixLayout, layout->lt_layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
            layout->stride);
}

static void describe_epilogue(const CublasRunner *self) {
    static const cublasLtEpilogue_t epilogues[] = {
        [EPILOGUE_BIAS] = CUBLASLT_EPILOGUE_BIAS,
        [EPILOGUE_BIAS_RELU] = CUBLASLT_EPILOGUE_RELU_BIAS,
        [EPILOGUE_BIAS_GELU] = CUBLASLT_EPILOGUE_GELU_BIAS};
    SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_EPILOGUE,
        epilogues[self->problem.epilogue]);
    SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, self->result.type);
    // The heuristic reads only the address's alignment, and a bias is aligned as any allocation is.
    SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_BIAS_POINTER, workspace);
}

static CublasRunner *new_lt_runner(const Problem *problem) {
    CublasRunner *self = new_runner(problem, launch_lt);
    require_cublas(cublasLtMatmulDescCreate(&self->description, types[problem->type].compute,
                                            types[type_info(problem->type)->sum].data));
    SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_TRANSA, self->first.operation);
    SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_TRANSB, self->second.operation);
    if (problem->epilogue != EPILOGUE_NONE)
        describe_epilogue(self);
    create_lt_layout(&self->first, (int32_t)problem->batch);
    create_lt_layout(&self->second, (int32_t)problem->batch);
    create_lt_layout(&self->result, (int32_t)problem->batch);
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
    cublasLtMatmulHeuristicResult_t checked;
    return cublasLtMatmulAlgoCheck(lt_handle, self->description, self->first.lt_layout,
                                   self->second.lt_layout, self->result.lt_layout,
                                   self->result.lt_layout, algorithm,
                                   &checked) == CUBLAS_STATUS_SUCCESS &&
           checked.workspaceSize <= workspace_bytes;
}

static int guess(const CublasRunner *self, uint32_t reductions,
                 cublasLtMatmulHeuristicResult_t *guesses) {
    cublasLtMatmulPreference_t preference;
    require_cublas(cublasLtMatmulPreferenceCreate(&preference));
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes);
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, reductions);
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
        self->first.alignment);
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        self->second.alignment);
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
        self->result.alignment);
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES,
        self->result.alignment);
    int count = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        lt_handle, self->description, self->first.lt_layout, self->second.lt_layout,
        self->result.lt_layout, self->result.lt_layout, preference, LT_GUESSES, guesses, &count);
    cublasLtMatmulPreferenceDestroy(preference);
    return status == CUBLAS_STATUS_SUCCESS ? count : 0;
}

// Asked for full-width sums alone, the heuristic drops its split-K guesses, which can be the best.
static int add_lt_runners(const Problem *problem, Runner **runners) {
    CublasRunner *asker = new_lt_runner(problem);
    cublasLtMatmulHeuristicResult_t guesses[2 * LT_GUESSES];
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

static int add_gemm_runners(const Problem *problem, Runner **runners) {
    if (problem->epilogue != EPILOGUE_NONE)
        return add_lt_runners(problem, runners);
    runners[0] = &new_runner(problem, launch_gemm_ex)->runner;
    return 1 + add_lt_runners(problem, runners + 1);
}

// The batch as one tall problem, or one wide one, if its items continue each other that way. The
// factor that lacks the lengthened side must be shared.
static bool fold_along(const Problem *problem, bool tall, Problem *folded) {
    // A bias runs along C's lines, which must then keep their length.
    if (problem->epilogue != EPILOGUE_NONE && tall == problem->column_major)
        return false;
    const int64_t side = tall ? problem->m : problem->n;
    *folded = *problem;
    *(tall ? &folded->m : &folded->n) *= problem->batch;
    folded->batch = 1;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Matrix matrix = problem_matrix(problem, operand);
        const bool lacks_side = problem->op == OP_GEMM && operand == (tall ? OPERAND_B : OPERAND_A);
        const int64_t step = matrix_index(matrix, 0, tall, !tall);
        if (matrix.stride != (lacks_side ? 0 : side * step))
            return false;
        folded->storage[operand] =
            (Storage){.ld = matrix.ld, .offset = problem->storage[operand].offset};
    }
    return (problem->op == OP_ADD || side * problem->batch <= SIDE_LIMIT) &&
           storage_check(folded, &(Reason){0});
}

int gpu_cublas_runners(const Problem *problem, Runner *runners[CANDIDATE_LIMIT], Reason *why) {
    const bool adds = problem->op == OP_ADD;
    if (problem_kinds(problem))
        return refuse(why, "there is no baseline for %s products",
                      kinds_name(problem_kinds(problem)));
    if (!types[problem->type].exists || (adds && type_bytes(problem->type) < 4))
        return refuse(why, "cuBLAS has no call for %s", type_name(problem->type));
    Problem folded;
    const bool folds = problem->batch > 1 &&
                       (fold_along(problem, true, &folded) || fold_along(problem, false, &folded));
    if (adds && problem->batch > 1 && !folds)
        return refuse(why, "cuBLAS has no call that adds a batch, unless it forms one matrix");
    open_cublas();
    if (adds) {
        runners[0] = &new_runner(folds ? &folded : problem, launch_geam)->runner;
        return 1;
    }
    const int count = add_gemm_runners(problem, runners);
    return count + (folds ? add_gemm_runners(&folded, runners + count) : 0);
}
