// Runs a built-in kernel as the library's users do, through its door.
#include "lib/api/door.h"
#include "tool/base/tasks.h"
#include "tool/base/watch.h"
#include "tool/machine/gpu/context.h"
#include "tool/machine/gpu/gpu.h"

#include <stdlib.h>

typedef struct {
    Runner runner;
    Case request;
    const Kernel *kernel;
    GemmbenchCall call;
    PlanSummary latest;
} PlanRunner;

// Until there are operands, addresses that are as aligned stand in for theirs.
static GemmbenchCall call_for(const Case *request, size_t workspace_limit) {
    static _Alignas(256) char aligned[256];
    Work work = {.problem = request->problem,
                 .tile = request->tile,
                 .stream = gpu.stream,
                 .workspace_limit = workspace_limit};
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        work.operands[operand] = &aligned[work.problem.storage[operand].offset *
                                          type_bytes(problem_type(&work.problem, operand)) % 256];
    return call_of_work(&work);
}

static bool launch(Runner *runner, Operands operands, Reason *why) {
    PlanRunner *self = (PlanRunner *)runner;
    const GemmbenchCall call = call_with_operands(self->call, operands);
    const int code = door_run(gpu.runtime, &call, (Forced){self->kernel, self->request.defines},
                              &self->latest, why);
    // A lesser plan would be timed under the name of the one that was chosen.
    if (code == GEMMBENCH_OUT_OF_MEMORY || self->latest.lacked_memory)
        machine_failed("out of memory: the kernel's workspace does not fit");
    return code == GEMMBENCH_OK;
}

static const char *fallback(Runner *runner) {
    const PlanSummary *latest = &((PlanRunner *)runner)->latest;
    uint32_t flag = 0;
    if (latest->fallback_flag)
        REQUIRE(cudaMemcpy(&flag, latest->fallback_flag, sizeof flag, cudaMemcpyDefault));
    return flag ? latest->fallback : NULL;
}

// The next kernel then starts on a new workspace, which is poisoned.
static void destroy(Runner *runner) {
    runtime_trim(gpu.runtime);
    free(runner);
}

static void compile(void *step) {
    runtime_compile(gpu.runtime, step);
}

static void compile_ahead(const GemmbenchCall *call, Forced forced) {
    static const TaskKind compiling = {sizeof(Step), 1, compile, NULL};
    Step steps[PLAN_STEP_LIMIT];
    const int count = door_steps(gpu.runtime, call, forced, steps);
    for (int i = 0; i < count; i++)
        task_request(&compiling, runtime_step_key(&steps[i]), &steps[i]);
}

void gpu_precompile(const Case *request, const Kernel *kernel) {
    const GemmbenchCall call = call_for(request, 0);
    compile_ahead(&call, (Forced){kernel, request->defines});
}

Runner *gpu_plan_runner(const Case *request, const Kernel *kernel, size_t spare_bytes,
                        PlanSummary *summary, Reason *why) {
    // `auto` keeps to the library's usual limit, and leaves room for a graph's own workspace.
    const size_t limit = kernel == kernel_named("auto")
                             ? MIN(usual_workspace_limit(&gpu.device), spare_bytes / 2)
                             : spare_bytes;
    const GemmbenchCall call = call_for(request, MAX(limit, 1));
    const Forced forced = {kernel, request->defines};
    compile_ahead(&call, forced);
    if (door_prepare(gpu.runtime, &call, forced, summary, why) != GEMMBENCH_OK)
        return NULL;
    PlanRunner *self = allocate(sizeof *self);
    *self = (PlanRunner){.runner = {.launch = launch,
                                    .fallback = fallback,
                                    .destroy = destroy,
                                    .products = summary->products,
                                    .product_type = summary->product_type},
                         .request = *request,
                         .kernel = kernel,
                         .call = call};
    return &self->runner;
}
