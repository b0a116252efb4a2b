// cuBLAS's plain calls, and which candidates a problem gets.
#include "tool/machine/gpu/cublas.h"

#include "lib/base/storage.h"
#include "tool/base/watch.h"
#include "tool/machine/gpu/cublas_call.h"

#include <stdlib.h>

static bool launch_gemm_ex(Runner *runner, Operands operands, Reason *why) {
    const CublasCall *self = (CublasCall *)runner;
    const Problem *problem = &self->problem;
    const CublasScalars scalars = cublas_scalars(self, operands);
    const CublasMatrix a = self->first, b = self->second, c = self->result;
    const int m = (int)c.rows, n = (int)c.columns, k = (int)problem->k;
    void *const *at = operands.at;
    if (problem->batch == 1)
        return cublas_succeeded(cublas.cublasGemmEx(cublas_handle(), a.operation, b.operation, m, n,
                                                    k, scalars.alpha, at[a.operand], a.type,
                                                    (int)a.ld, at[b.operand], b.type, (int)b.ld,
                                                    scalars.beta, at[c.operand], c.type, (int)c.ld,
                                                    self->compute, CUBLAS_GEMM_DEFAULT),
                                why);
    return cublas_succeeded(cublas.cublasGemmStridedBatchedEx(
                                cublas_handle(), a.operation, b.operation, m, n, k, scalars.alpha,
                                at[a.operand], a.type, (int)a.ld, a.stride, at[b.operand], b.type,
                                (int)b.ld, b.stride, scalars.beta, at[c.operand], c.type, (int)c.ld,
                                c.stride, (int)problem->batch, self->compute, CUBLAS_GEMM_DEFAULT),
                            why);
}

// Three real products in place of four. Only c64 has a batched call for that.
static bool launch_3m(Runner *runner, Operands operands, Reason *why) {
    const CublasCall *self = (CublasCall *)runner;
    const Problem *problem = &self->problem;
    const CublasScalars scalars = cublas_scalars(self, operands);
    const void *alpha = scalars.alpha, *beta = scalars.beta;
    const CublasMatrix a = self->first, b = self->second, c = self->result;
    void *const *at = operands.at;
    if (problem->batch > 1)
        return cublas_succeeded(
            cublas.cublasCgemm3mStridedBatched_64(cublas_handle(), a.operation, b.operation, c.rows,
                                                  c.columns, problem->k, alpha, at[a.operand], a.ld,
                                                  a.stride, at[b.operand], b.ld, b.stride, beta,
                                                  at[c.operand], c.ld, c.stride, problem->batch),
            why);
#define GEMM(call)                                                                                 \
    call(cublas_handle(), a.operation, b.operation, c.rows, c.columns, problem->k, alpha,          \
         at[a.operand], a.ld, at[b.operand], b.ld, beta, at[c.operand], c.ld)
    return cublas_succeeded(problem->type == TYPE_C64 ? GEMM(cublas.cublasCgemm3m_64)
                                                      : GEMM(cublas.cublasZgemm3m_64),
                            why);
}

static bool launch_geam(Runner *runner, Operands operands, Reason *why) {
    const CublasCall *self = (CublasCall *)runner;
    const CublasMatrix a = self->first, b = self->second, c = self->result;
    void *const *at = operands.at;
#define GEAM(call, one)                                                                            \
    call(cublas_handle(), a.operation, b.operation, c.rows, c.columns, one, at[a.operand], a.ld,   \
         one, at[b.operand], b.ld, at[c.operand], c.ld)
    return cublas_succeeded(self->problem.type == TYPE_F64
                                ? GEAM(cublas.cublasDgeam_64, &(double){1})
                                : GEAM(cublas.cublasSgeam_64, &(float){1}),
                            why);
}

static void destroy(Runner *runner) {
    free(runner);
}

static Runner *new_runner(const Problem *problem, bool (*launch)(Runner *, Operands, Reason *)) {
    CublasCall *self = allocate(sizeof *self);
    *self = cublas_call(problem);
    self->runner = (Runner){.launch = launch, .destroy = destroy};
    return &self->runner;
}

int cublas_plain_runners(const Problem *problem, Runner **runners) {
    int count = 0;
    if (!problem->epilogue && !problem->scaling)
        runners[count++] = new_runner(problem, launch_gemm_ex);
    if (problem->type == TYPE_C64 || (problem->type == TYPE_C128 && problem->batch == 1))
        runners[count++] = new_runner(problem, launch_3m);
    return count;
}

static int add_gemm_runners(const Problem *problem, Runner **runners) {
    const int count = cublas_plain_runners(problem, runners);
    return count + cublas_lt_runners(problem, 2 * LT_GUESSES, runners + count);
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
    if (!cublas_takes(problem->type) || (adds && type_bytes(problem->type) < 4))
        return refuse(why, "cuBLAS has no call for %s", type_name(problem->type));
    Problem folded;
    const bool folds = problem->batch > 1 &&
                       (fold_along(problem, true, &folded) || fold_along(problem, false, &folded));
    if (adds && problem->batch > 1 && !folds)
        return refuse(why, "cuBLAS has no call that adds a batch, unless it forms one matrix");
    if (problem->groups && problem->scaling == SCALING_BLOCK)
        return refuse(why, "cuBLAS has no call for groups with block scales");
    cublas_handle(); // it cannot be made while a call is being recorded
    if (problem->groups)
        return cublas_grouped_runners(problem, runners);
    if (adds) {
        runners[0] = new_runner(folds ? &folded : problem, launch_geam);
        return 1;
    }
    const int count = add_gemm_runners(problem, runners);
    return count + (folds ? add_gemm_runners(&folded, runners + count) : 0);
}
