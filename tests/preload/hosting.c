// The preloaded library between a fake cuBLAS and a fake driver: what it takes, what it forwards,
// and what it holds.
#include "lib/preload/cublas.h"
#include "tests/library/fake_driver.h"
#include "tests/unit/check.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define PLENTY (1ULL << 36)
// What the fake cuBLAS returns.
#define FORWARDED CUBLAS_STATUS_LICENSE_ERROR

struct cublasContext {
    struct CUstream_st stream;
    cublasMath_t math;
    cublasPointerMode_t pointers;
    int sm_target;
};

#define GETTER(name, Type, value)                                                                  \
    static cublasStatus_t name(cublasHandle_t handle, __typeof__(Type) *result) {                  \
        *result = value;                                                                           \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }
GETTER(get_stream, cudaStream_t, &handle->stream)
GETTER(get_math, cublasMath_t, handle->math)
GETTER(get_pointers, cublasPointerMode_t, handle->pointers)
GETTER(get_sm_target, int, handle->sm_target)

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter)
static cublasStatus_t sgemm(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const float *alpha,
                            const float *a, int lda, const float *b, int ldb, const float *beta,
                            float *c, int ldc) {
    return FORWARDED;
}

const Cublas *cublas_of_caller(Interface interface, const void *caller) {
    static const Cublas cublas = {.cublasSgemm_v2 = sgemm,
                                  .cublasGetStream_v2 = get_stream,
                                  .cublasGetMathMode = get_math,
                                  .cublasGetPointerMode_v2 = get_pointers,
                                  .cublasGetSmCountTarget = get_sm_target,
                                  .may_replace = true};
    return &cublas;
}
// NOLINTEND(misc-unused-parameters,readability-non-const-parameter)

static cublasStatus_t multiply(cublasHandle_t handle, int side, int ld, float beta) {
    static _Alignas(256) float a[64], b[64], c[64];
    const cublasStatus_t status = cublasSgemm_v2(handle, CUBLAS_OP_N, CUBLAS_OP_T, side, side, side,
                                                 &(float){1}, a, ld, b, ld, &beta, c, ld);
    CHECK(fake_thread_is_untouched());
    return status;
}

static bool is_taken(cublasHandle_t handle, int side) {
    const cublasStatus_t status = multiply(handle, side, side, 0);
    CHECK(status == FORWARDED || status == CUBLAS_STATUS_SUCCESS);
    return status != FORWARDED;
}

#define HANDLE(...) (&(struct cublasContext){.stream = fake_stream(), __VA_ARGS__})

static void forwarding_starts_nothing(void) {
    CHECK(!is_taken(HANDLE(), 64));
    CHECK(!is_taken(HANDLE(.math = CUBLAS_PEDANTIC_MATH), 4096));
    CHECK(!is_taken(HANDLE(.pointers = CUBLAS_POINTER_MODE_DEVICE), 4096));
    CHECK(!is_taken(HANDLE(.sm_target = 100), 4096));
    CHECK(!fake.contexts && !fake.compilations);
}

static void a_wrong_call_gets_the_error_of_cublas(void) {
    CHECK(multiply(HANDLE(), 4096, 4095, 0) == FORWARDED && !fake.launches);
}

static void only_small_workspaces_are_kept(void) {
    cublasHandle_t handle = HANDLE();
    CHECK(is_taken(handle, 1024) && is_taken(handle, 2048) && fake.allocations_tried == 1);
    CHECK(is_taken(handle, 8192) && fake.borrowings == 1 && fake.counters_zeroed == 2);
    CHECK(PLENTY - fake.free_bytes < 40 << 20);
}

static void few_kernels_serve_short_products(void) {
    cublasHandle_t handle = HANDLE();
    for (int side = 1200; side < 2200; side += 3)
        CHECK(is_taken(handle, side));
    CHECK_THAT(fake.compilations < 30, "%d", fake.compilations);
}

static void graphs_get_a_bounded_share(void) {
    cublasHandle_t handle = HANDLE();
    FakeGraph graphs[16];
    int count = 0;
    for (bool taken = true; taken; count++) {
        CHECK(count < COUNT_OF(graphs));
        fake_begin_capture(&handle->stream);
        taken = is_taken(handle, 8192);
        graphs[count] = fake_end_capture(&handle->stream);
    }
    CHECK(count > 1 && PLENTY - fake.free_bytes < 6ULL << 30);
    while (count)
        fake_destroy_graph(graphs[--count]);
    fake_begin_capture(&handle->stream);
    CHECK(is_taken(handle, 8192));
    fake_destroy_graph(fake_end_capture(&handle->stream));
}

static void *use_second_gpu(void *unused) {
    cublasHandle_t handle = HANDLE();
    handle->stream.context = fake_primary_context(1);
    CHECK(is_taken(handle, 4096));
    return unused;
}

static void each_gpu_has_one_runtime(void) {
    pthread_t threads[4];
    for (int i = 0; i < COUNT_OF(threads); i++)
        CHECK(!pthread_create(&threads[i], NULL, use_second_gpu, NULL));
    for (int i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    cublasHandle_t handle = HANDLE();
    handle->stream.context = (CUcontext)handle;
    CHECK(!is_taken(handle, 4096) && fake.pools == 2);
}

static void a_fork_leaves_the_gpu_alone(void) {
    const pid_t child = fork();
    if (!child)
        _exit(is_taken(HANDLE(), 4096));
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void short_memory_forwards_and_is_not_tried_again_at_once(void) {
    const int launches = fake.launches, tried = fake.allocations_tried;
    fake.free_bytes = 1 << 20;
    CHECK(!is_taken(HANDLE(), 8192) && !is_taken(HANDLE(), 1024));
    CHECK(fake.launches == launches && fake.allocations_tried == tried + 1);
    fake.free_bytes = PLENTY;
}

// Each reset of the GPU brings a new runtime.
static void errors_forward_unless_c_is_lost(void) {
    fake.resets++;
    fake.refused_launch = fake.launches + 2;
    CHECK(!is_taken(HANDLE(), 4096) && !is_taken(HANDLE(), 4096));
    CHECK(fake.launches == fake.refused_launch);
    fake.resets++;
    fake.refused_launch = fake.launches + 3;
    CHECK(multiply(HANDLE(), 4096, 4096, 1) == CUBLAS_STATUS_EXECUTION_FAILED);
}

int main(void) {
    fake.free_bytes = PLENTY;
    forwarding_starts_nothing();
    a_wrong_call_gets_the_error_of_cublas();
    only_small_workspaces_are_kept();
    few_kernels_serve_short_products();
    graphs_get_a_bounded_share();
    each_gpu_has_one_runtime();
    a_fork_leaves_the_gpu_alone();
    short_memory_forwards_and_is_not_tried_again_at_once();
    errors_forward_unless_c_is_lost();
    return 0;
}
