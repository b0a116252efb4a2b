// cuBLASLt's best guesses for a product.
#include "tool/base/watch.h"
#include "tool/machine/gpu/context.h"
#include "tool/machine/gpu/cublas_call.h"

#include <stdlib.h>

typedef struct {
    CublasCall call;
    cublasLtMatrixLayout_t first, second, result;
    cublasLtMatmulDesc_t description;
    cublasLtMatmulAlgo_t algorithm;
} LtRunner;

// cuBLAS's handle holds one of cuBLASLt, and may stand for it.
static cublasLtHandle_t lt_handle(void) {
    return (cublasLtHandle_t)cublas_handle();
}

#define SET(kind, object, attribute, value)                                                        \
    require_cublas(cublas.cublasLt##kind##SetAttribute(object, attribute, &(value), sizeof(value)))

static void set_addresses(const LtRunner *self, Operands operands) {
    const CublasCall *call = &self->call;
    if (call->problem.epilogue)
        SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_BIAS_POINTER, operands.bias);
    if (call->problem.scaling) {
        const void *first = operands.scales[call->first.operand],
                   *second = operands.scales[call->second.operand];
        SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, first);
        SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, second);
    }
}

static bool launch(Runner *runner, Operands operands, Reason *why) {
    const LtRunner *self = (LtRunner *)runner;
    const CublasCall *call = &self->call;
    const CublasScalars scalars = cublas_scalars(call, operands);
    void *const *at = operands.at;
    set_addresses(self, operands);
    return cublas_succeeded(
        cublas.cublasLtMatmul(lt_handle(), self->description, scalars.alpha,
                              at[call->first.operand], self->first, at[call->second.operand],
                              self->second, scalars.beta, at[OPERAND_C], self->result,
                              at[OPERAND_C], self->result, &self->algorithm, cublas_workspace(),
                              CUBLAS_WORKSPACE_BYTES, gpu.stream),
        why);
}

static cublasLtMatrixLayout_t new_layout(CublasMatrix matrix, int32_t batch) {
    cublasLtMatrixLayout_t layout;
    require_cublas(cublas.cublasLtMatrixLayoutCreate(&layout, matrix.type, matrix.rows,
                                                     matrix.columns, matrix.ld));
    SET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batch);
    if (batch > 1)
        SET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.stride);
    return layout;
}

static void describe_epilogue(const LtRunner *self) {
    static const cublasLtEpilogue_t epilogues[] = {
        [EPILOGUE_BIAS] = CUBLASLT_EPILOGUE_BIAS,
        [EPILOGUE_BIAS_RELU] = CUBLASLT_EPILOGUE_RELU_BIAS,
        [EPILOGUE_BIAS_GELU] = CUBLASLT_EPILOGUE_GELU_BIAS};
    SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_EPILOGUE,
        epilogues[self->call.problem.epilogue]);
    SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, self->call.result.type);
}

// The scale modes came with CUDA 12.9.
static bool describe_scales(const LtRunner *self) {
#if CUBLAS_VERSION >= 120900
    const bool blocks = self->call.problem.scaling == SCALING_BLOCK;
    const int32_t first = blocks ? CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F
                                 : CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F;
    const int32_t second = blocks ? CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F
                                  : CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F;
    SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_A_SCALE_MODE, first);
    SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_B_SCALE_MODE, second);
    return true;
#else
    (void)self;
    return false;
#endif
}

static void destroy(Runner *runner) {
    LtRunner *self = (LtRunner *)runner;
    cublas.cublasLtMatmulDescDestroy(self->description);
    cublas.cublasLtMatrixLayoutDestroy(self->first);
    cublas.cublasLtMatrixLayoutDestroy(self->second);
    cublas.cublasLtMatrixLayoutDestroy(self->result);
    free(self);
}

// NULL if this cuBLASLt cannot describe the problem.
static LtRunner *new_runner(const Problem *problem) {
    LtRunner *self = allocate(sizeof *self);
    CublasCall *call = &self->call;
    *call = cublas_call(problem);
    call->runner = (Runner){.launch = launch, .destroy = destroy};
    require_cublas(cublas.cublasLtMatmulDescCreate(&self->description, call->compute,
                                                   cublas_type(call->scalar_type)));
    SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_TRANSA, call->first.operation);
    SET(MatmulDesc, self->description, CUBLASLT_MATMUL_DESC_TRANSB, call->second.operation);
    self->first = new_layout(call->first, (int32_t)problem->batch);
    self->second = new_layout(call->second, (int32_t)problem->batch);
    self->result = new_layout(call->result, (int32_t)problem->batch);
    if (problem->epilogue != EPILOGUE_NONE)
        describe_epilogue(self);
    // The heuristic reads only the alignment of these addresses, which is that of any allocation.
    void *any = cublas_workspace();
    set_addresses(self, (Operands){.bias = any, .scales = {any, any}});
    if (!problem->scaling || describe_scales(self))
        return self;
    destroy(&call->runner);
    return NULL;
}

static bool has_narrow_result(const LtRunner *self) {
    return type_bytes(self->call.problem.out) < type_bytes(self->call.scalar_type);
}

// Split-K may keep partial sums in C's type. Where that is narrower than the sums, this asks for
// full-width ones instead, and says whether the algorithm can do that.
static bool keep_sums_wide(const LtRunner *self, cublasLtMatmulAlgo_t *algorithm) {
    const uint32_t wide = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    uint32_t scheme;
    require_cublas(cublas.cublasLtMatmulAlgoConfigGetAttribute(
        algorithm, CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, &scheme, sizeof scheme, NULL));
    if (!has_narrow_result(self) || scheme == CUBLASLT_REDUCTION_SCHEME_NONE || scheme == wide)
        return true;
    SET(MatmulAlgoConfig, algorithm, CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, wide);
    cublasLtMatmulHeuristicResult_t checked;
    return cublas.cublasLtMatmulAlgoCheck(lt_handle(), self->description, self->first, self->second,
                                          self->result, self->result, algorithm,
                                          &checked) == CUBLAS_STATUS_SUCCESS &&
           checked.workspaceSize <= CUBLAS_WORKSPACE_BYTES;
}

static int guess(const LtRunner *self, uint32_t reductions,
                 cublasLtMatmulHeuristicResult_t *guesses) {
    cublasLtMatmulPreference_t preference;
    const size_t workspace_bytes = CUBLAS_WORKSPACE_BYTES;
    require_cublas(cublas.cublasLtMatmulPreferenceCreate(&preference));
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes);
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, reductions);
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
        self->call.first.alignment);
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        self->call.second.alignment);
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
        self->call.result.alignment);
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES,
        self->call.result.alignment);
    int count = 0;
    const cublasStatus_t status = cublas.cublasLtMatmulAlgoGetHeuristic(
        lt_handle(), self->description, self->first, self->second, self->result, self->result,
        preference, LT_GUESSES, guesses, &count);
    cublas.cublasLtMatmulPreferenceDestroy(preference);
    return status == CUBLAS_STATUS_SUCCESS ? count : 0;
}

// Asked for full-width sums alone, the heuristic drops its split-K guesses, which can be the best.
int cublas_lt_runners(const Problem *problem, int limit, Runner **runners) {
    LtRunner *asker = new_runner(problem);
    if (!asker)
        return 0;
    cublasLtMatmulHeuristicResult_t guesses[2 * LT_GUESSES];
    int guessed = guess(asker, CUBLASLT_REDUCTION_SCHEME_MASK, guesses), count = 0;
    if (has_narrow_result(asker))
        guessed += guess(asker, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE, guesses + guessed);
    for (int i = 0; i < guessed && count < limit; i++) {
        cublasLtMatmulAlgo_t *algorithm = &guesses[i].algo;
        bool is_new = keep_sums_wide(asker, algorithm);
        for (int earlier = 0; is_new && earlier < count; earlier++)
            is_new = memcmp(&((LtRunner *)runners[earlier])->algorithm, algorithm,
                            sizeof *algorithm) != 0;
        if (!is_new)
            continue;
        LtRunner *self = new_runner(problem);
        self->algorithm = *algorithm;
        runners[count++] = &self->call.runner;
    }
    destroy(&asker->call.runner);
    return count;
}
