#include "tool/user/gpu/launcher_runner.h"

#include "lib/api/call.h"
#include "lib/base/kinds.h"
#include "tool/base/watch.h"
#include "tool/machine/gpu/context.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#define NEGOTIATION_SECONDS 10

typedef struct {
    Runner runner;
    void *library;
    __typeof__(gemmbench_launch) *entry;
    GemmbenchCall call; // row-major, and without operands
    bool exchanges;     // A and B, since the problem is column-major
    bool *declined;
} LauncherRunner;

static bool launch(Runner *runner, Operands operands, Reason *why) {
    const LauncherRunner *self = (LauncherRunner *)runner;
    GemmbenchCall call = call_with_operands(self->call, operands);
    if (self->exchanges) {
        call.a = operands.at[OPERAND_B];
        call.b = operands.at[OPERAND_A];
    }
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

// What a launcher may assume unless it claims GEMMBENCH_ANY_STORAGE.
static bool is_plainly_stored(const Problem *problem) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        if (problem->storage[operand].offset * type_bytes(problem_type(problem, operand)) % 256 ||
            (problem->batch > 1 && !problem_is_dense(problem, operand)))
            return false;
    return true;
}

static bool claims(void *library, int feature, const char *name, const char *what, Reason *why) {
    const int *features = dlsym(library, "gemmbench_features");
    return (features && *features & feature) ||
           refuse(why,
                  "gemmbench_launch is given %s only if its file says `const int "
                  "gemmbench_features = %s;`",
                  what, name);
}

static bool can_take(void *library, const Problem *problem, Reason *why) {
    if (!dlsym(library, "gemmbench_launch"))
        return refuse(
            why, "it does not export gemmbench_launch; include \"gemmbench.h\" before defining it");
    const unsigned kinds = problem_kinds(problem);
#define CLAIMS(feature, what) claims(library, feature, #feature, what, why)
    return (is_plainly_stored(problem) ||
            CLAIMS(GEMMBENCH_ANY_STORAGE, "strided batches and offsets")) &&
           (!problem->epilogue || CLAIMS(GEMMBENCH_EPILOGUES, "an epilogue")) &&
           (!(kinds & KIND_COMPLEX) || CLAIMS(GEMMBENCH_COMPLEX, "complex types")) &&
           (!(kinds & KIND_GROUPED) || CLAIMS(GEMMBENCH_GROUPS, "groups")) &&
           (!(kinds & KIND_SCALED) || CLAIMS(GEMMBENCH_SCALES, "scales"));
}

// Puts the problem to the launcher's two optional functions, and allocates its workspace.
static bool negotiate(void *library, GemmbenchCall *call, Reason *why) {
    __typeof__(gemmbench_refusal) *refusal;
    __typeof__(gemmbench_workspace) *workspace;
    *(void **)&refusal = dlsym(library, "gemmbench_refusal");
    *(void **)&workspace = dlsym(library, "gemmbench_workspace");
    const char *reason = refusal ? refusal(call) : NULL;
    if (reason)
        return refuse(why, "gemmbench_launch does not support this problem: %s", reason);
    const size_t least = workspace ? workspace(call) : 0;
    call->workspace_bytes = MAX(call->workspace_bytes, least);
    if (!runtime_succeeded(cudaMalloc(&call->workspace, call->workspace_bytes), why))
        return refuse(why, "out of memory: its workspace needs %zu bytes", call->workspace_bytes);
    REQUIRE(cudaMemset(call->workspace, 0xFF, call->workspace_bytes));
    return true;
}

Runner *gpu_launcher_runner(const char *path, const Case *request, size_t workspace_bytes,
                            bool *declined, Reason *why) {
    // A launcher may call the driver, like cuBLAS, without being linked to it.
    dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    void *library = dlopen(path, RTLD_NOW);
    if (!library) {
        refuse(why, "it does not load: %s", dlerror());
        return NULL;
    }
    Work work = {.problem = request->problem,
                 .tile = request->tile,
                 .stream = gpu.stream,
                 .workspace_limit = workspace_bytes};
    work_to_row_major(&work);
    GemmbenchCall call = call_of_work(&work);
    watch_arm(NEGOTIATION_SECONDS + request->timeout, 1);
    const bool agreed = can_take(library, &request->problem, why) && negotiate(library, &call, why);
    watch_disarm();
    if (!agreed) {
        dlclose(library);
        return NULL;
    }
    LauncherRunner *self = allocate(sizeof *self);
    self->runner = (Runner){.launch = launch, .destroy = destroy};
    self->library = library;
    *(void **)&self->entry = dlsym(library, "gemmbench_launch");
    self->declined = declined;
    self->call = call;
    self->exchanges = request->problem.column_major;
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
    runner_arrange(self->inner, operands, false);
    const bool launched = self->inner->launch(self->inner, operands, why);
    runner_arrange(self->inner, operands, true);
    return launched &&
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
