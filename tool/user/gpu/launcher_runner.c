#include "tool/user/gpu/launcher_runner.h"

#include "include/gemmbench.h"
#include "tool/base/watch.h"
#include "tool/machine/gpu/context.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

_Static_assert((int)GEMMBENCH_FOLD8 == TYPE_FOLD8 && (int)GEMMBENCH_E4M3 == TYPE_E4M3 &&
                   (int)GEMMBENCH_ADD == OP_ADD,
               "the public enums follow ours");

typedef struct {
    Runner runner;
    void *library;
    __typeof__(gemmbench_launch) *entry;
    GemmbenchCall call;
    bool *declined;
} LauncherRunner;

static bool launch(Runner *runner, Operands operands, Reason *why) {
    const LauncherRunner *self = (LauncherRunner *)runner;
    GemmbenchCall call = self->call;
    call.a = operands.at[OPERAND_A];
    call.b = operands.at[OPERAND_B];
    call.c = operands.at[OPERAND_C];
    call.alpha = operands.alpha;
    call.beta = operands.beta;
    const int code = self->entry(&call);
    const cudaError_t unreported = cudaGetLastError();
    *self->declined = code == GEMMBENCH_UNSUPPORTED;
    if (*self->declined)
        return refuse(why, "gemmbench_launch does not support this problem");
    Reason failure;
    if (!runtime_succeeded(code, &failure)) {
        refuse(why, "gemmbench_launch returned %d: %s", code, failure.text);
        why->cause = failure.cause;
        return false;
    }
    return runtime_succeeded(unreported, why);
}

static void destroy(Runner *runner) {
    LauncherRunner *self = (LauncherRunner *)runner;
    dlclose(self->library);
    cudaFree(self->call.workspace);
    free(self);
}

Runner *gpu_launcher_runner(const char *path, const Case *request, size_t workspace_bytes,
                            bool *declined, Reason *why) {
    // A launcher may call the driver, like cuBLAS, without being linked to it.
    dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    void *library = dlopen(path, RTLD_NOW),
         *entry = library ? dlsym(library, "gemmbench_launch") : NULL;
    if (!library) {
        refuse(why, "it does not load: %s", dlerror());
        return NULL;
    }
    if (!entry) {
        refuse(why,
               "it does not export gemmbench_launch; include \"gemmbench.h\" before defining it");
        dlclose(library);
        return NULL;
    }
    const Problem *problem = &request->problem;
    LauncherRunner *self = allocate(sizeof *self);
    self->runner = (Runner){.launch = launch, .destroy = destroy};
    self->library = library;
    *(void **)&self->entry = entry;
    self->declined = declined;
    self->call = (GemmbenchCall){.op = (GemmbenchOp)problem->op,
                                 .type = (GemmbenchType)problem->type,
                                 .out = (GemmbenchType)problem->out,
                                 .a_transposed = problem->a_transposed,
                                 .b_transposed = problem->b_transposed,
                                 .m = problem->m,
                                 .n = problem->n,
                                 .k = problem->k,
                                 .batch = problem->batch,
                                 .lda = problem_matrix(problem, OPERAND_A).ld,
                                 .ldb = problem_matrix(problem, OPERAND_B).ld,
                                 .ldc = problem->n,
                                 .tile_m = request->tile.m,
                                 .tile_n = request->tile.n,
                                 .tile_k = request->tile.k,
                                 .stream = gpu.stream,
                                 .workspace_bytes = workspace_bytes};
    REQUIRE(cudaMalloc(&self->call.workspace, workspace_bytes));
    REQUIRE(cudaMemset(self->call.workspace, 0xFF, workspace_bytes));
    return &self->runner;
}

// --- The fence ---

#define FENCE_MICROSECONDS 10000

typedef struct {
    Runner runner;
    Runner *inner;
    size_t a_bytes, c_bytes;
    void *kept; // A before the call, then C after it
} FencedRunner;

static void CUDART_CB hold_stream(void *unused) {
    (void)unused;
    usleep(FENCE_MICROSECONDS);
}

// The stream delivers A late and takes C at once, so work outside its order misses one or both.
static bool launch_fenced(Runner *runner, Operands operands, Reason *why) {
    const FencedRunner *self = (FencedRunner *)runner;
    void *a = operands.at[OPERAND_A], *c = operands.at[OPERAND_C];
    REQUIRE(cudaMemcpyAsync(self->kept, a, self->a_bytes, cudaMemcpyDefault, gpu.stream));
    REQUIRE(cudaMemsetAsync(a, 0, self->a_bytes, gpu.stream));
    REQUIRE(cudaStreamSynchronize(gpu.stream));
    REQUIRE(cudaLaunchHostFunc(gpu.stream, hold_stream, NULL));
    REQUIRE(cudaMemcpyAsync(a, self->kept, self->a_bytes, cudaMemcpyDefault, gpu.stream));
    return self->inner->launch(self->inner, operands, why) &&
           runtime_succeeded(
               cudaMemcpyAsync(self->kept, c, self->c_bytes, cudaMemcpyDefault, gpu.stream), why) &&
           runtime_succeeded(cudaDeviceSynchronize(), why) &&
           runtime_succeeded(cudaMemcpy(c, self->kept, self->c_bytes, cudaMemcpyDefault), why);
}

static void destroy_fenced(Runner *runner) {
    cudaFree(((FencedRunner *)runner)->kept);
    free(runner);
}

Runner *gpu_fenced_runner(Runner *inner, const Problem *problem) {
    FencedRunner *self = allocate(sizeof *self);
    *self = (FencedRunner){{.launch = launch_fenced, .destroy = destroy_fenced},
                           inner,
                           problem_bytes(problem, OPERAND_A),
                           problem_bytes(problem, OPERAND_C),
                           NULL};
    Reason why;
    if (runtime_succeeded(cudaMalloc(&self->kept, MAX(self->a_bytes, self->c_bytes)), &why))
        return &self->runner;
    free(self);
    return NULL;
}
