// What a call of libgemmbench costs the host, beside cublasGemmEx: `make host-cost`.
//
// A known problem is called in bursts too short to fill the GPU's queue, and the table gives the
// median burst. New problems have random sides. For them our side plans, and does not compile.
#include "lib/api/door.h"
#include "lib/base/clock.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { BURSTS = 15, BURST_CALLS = 16, NEW_PROBLEMS = 100, LONGEST_SIDE = 8192 };
enum { OURS, CUBLAS, SIDES };

static GemmbenchContext *context;
static cublasHandle_t cublas;
static cudaStream_t stream;
static void *operands[OPERAND_COUNT];

static void require(bool holds, const char *failure) {
    if (!holds) {
        fprintf(stderr, "host_cost: %s\n", failure);
        exit(EXIT_FAILURE);
    }
}

static GemmbenchCall call_for(Type type, int64_t m, int64_t n, int64_t k) {
    return call_of_work(&(Work){
        .problem = {.type = type, .out = type, .m = m, .n = n, .k = k, .batch = 1, .alpha = 1},
        .operands = {operands[OPERAND_A], operands[OPERAND_B], operands[OPERAND_C]},
        .stream = stream});
}

static void run_ours(const GemmbenchCall *call) {
    GemmbenchError error;
    require(!gemmbench_run(context, call, &error), error.text);
}

static void run_cublas(const GemmbenchCall *call) {
    const bool wide = call->type == GEMMBENCH_F64;
    const cudaDataType type = wide                          ? CUDA_R_64F
                              : call->type == GEMMBENCH_F32 ? CUDA_R_32F
                                                            : CUDA_R_16BF;
    const void *one = wide ? (void *)&(double){1} : &(float){1}, *zero = &(double){0};
    require(!cublasGemmEx(cublas, CUBLAS_OP_N, CUBLAS_OP_N, (int)call->n, (int)call->m,
                          (int)call->k, one, call->b, type, (int)call->ldb, call->a, type,
                          (int)call->lda, zero, call->c, type, (int)call->ldc,
                          wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
            "cublasGemmEx failed");
}

static int plan_ours(const GemmbenchCall *call) {
    Step steps[PLAN_STEP_LIMIT];
    const int count = door_steps(context, call, (Forced){0}, steps);
    require(count, "a problem has no plan");
    return count;
}

static double microseconds_each(void (*run)(const GemmbenchCall *), const GemmbenchCall *call,
                                int calls) {
    require(!cudaStreamSynchronize(stream), "the GPU failed");
    const double start = clock_seconds();
    for (int i = 0; i < calls; i++)
        run(call);
    return (clock_seconds() - start) * 1e6 / calls;
}

static int compare(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static double quantile(double *values, int count, double share) {
    qsort(values, count, sizeof *values, compare);
    return values[(int)(share * (count - 1))];
}

static GemmbenchPlan prepare(const GemmbenchCall *call) {
    GemmbenchPlan plan;
    GemmbenchError error;
    require(!gemmbench_prepare(context, call, &plan, &error), error.text);
    return plan;
}

static void measure_known(Type type, int m, int n, int k) {
    const GemmbenchCall call = call_for(type, m, n, k);
    const GemmbenchPlan plan = prepare(&call);
    double times[SIDES][BURSTS];
    for (int burst = 0; burst < BURSTS; burst++) {
        times[OURS][burst] = microseconds_each(run_ours, &call, BURST_CALLS);
        times[CUBLAS][burst] = microseconds_each(run_cublas, &call, BURST_CALLS);
    }
    printf("%-5s %5d %5d %5d  %-7s %8d %8.2f %10.2f\n", type_name(type), m, n, k, plan.kernel,
           plan_ours(&call), quantile(times[OURS], BURSTS, 0.5),
           quantile(times[CUBLAS], BURSTS, 0.5));
}

static int random_side(void) {
    const int side = (int)pow(LONGEST_SIDE, 0.2 + 0.8 * drand48());
    return lrand48() % 2 ? ROUND_UP(side, 8) : side;
}

static void measure_new(Type type) {
    double times[SIDES][NEW_PROBLEMS];
    for (int i = 0; i < NEW_PROBLEMS; i++) {
        const int m = random_side(), n = random_side(), k = random_side();
        const GemmbenchCall call = call_for(type, m, n, k);
        const double start = clock_seconds();
        plan_ours(&call);
        times[OURS][i] = (clock_seconds() - start) * 1e6;
        times[CUBLAS][i] = microseconds_each(run_cublas, &call, 1);
    }
    printf("%-5s", type_name(type));
    for (int side = 0; side < SIDES; side++)
        printf(" %14.0f %8.0f", quantile(times[side], NEW_PROBLEMS, 0.5),
               quantile(times[side], NEW_PROBLEMS, 1));
    printf("\n");
}

int main(void) {
    static const Type types[] = {TYPE_BF16, TYPE_F32, TYPE_F64};
    static const int sizes[][3] = {{8, 8, 8},         {64, 64, 64},    {1, 4096, 4096},
                                   {256, 256, 8192},  {512, 512, 512}, {1001, 999, 1003},
                                   {2048, 2048, 2048}};
    GemmbenchError error;
    require(!gemmbench_create(0, &context, &error), error.text);
    require(!cudaStreamCreate(&stream) && !cublasCreate(&cublas) &&
                !cublasSetStream(cublas, stream),
            "cuBLAS did not start");
    const size_t bytes = sizeof(double) * LONGEST_SIDE * LONGEST_SIDE;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        require(!cudaMalloc(&operands[operand], bytes) && !cudaMemset(operands[operand], 0, bytes),
                "out of memory");

#pragma omp parallel for collapse(2) schedule(dynamic)
    for (int type = 0; type < COUNT_OF(types); type++)
        for (int i = 0; i < COUNT_OF(sizes); i++) {
            const GemmbenchCall call = call_for(types[type], sizes[i][0], sizes[i][1], sizes[i][2]);
            prepare(&call);
        }
    setlinebuf(stdout);
    printf("Microseconds on the host for a known problem\n");
    printf("dtype     m     n     k  kernel  launches     ours     cuBLAS\n");
    for (int type = 0; type < COUNT_OF(types); type++)
        for (int i = 0; i < COUNT_OF(sizes); i++)
            measure_known(types[type], sizes[i][0], sizes[i][1], sizes[i][2]);
    printf("\nMicroseconds on the host for a new problem\n");
    printf("dtype    plan median  longest  cuBLAS median  longest\n");
    for (int type = 0; type < COUNT_OF(types); type++)
        measure_new(types[type]);
    cublasDestroy(cublas);
    gemmbench_destroy(context);
    return 0;
}
