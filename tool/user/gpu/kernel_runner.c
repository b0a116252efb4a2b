#include "tool/user/gpu/kernel_runner.h"

#include "tool/base/watch.h"
#include "tool/machine/gpu/launch.h"
#include "tool/user/args.h"

#include <stdlib.h>

typedef struct {
    Runner runner;
    const Subject *subject;
    CUmodule module;
    CUfunction function;
    int thread_limit, registers, static_shared;
    unsigned allowed_shared;
} KernelRunner;

static bool launch(Runner *runner, Operands operands, Reason *why) {
    KernelRunner *self = (KernelRunner *)runner;
    const UserLaunch *how = &self->subject->launch.how;
    Arguments arguments;
    if (!launch_within_limits(how, self->thread_limit, self->registers, self->static_shared,
                              &gpu.device, why) ||
        !args_parse(how->args, &arguments, why))
        return false;
    if (how->shared_bytes > self->allowed_shared &&
        !launch_allow_shared(self->function, how->shared_bytes, why))
        return false;
    self->allowed_shared = MAX(self->allowed_shared, how->shared_bytes);

    Problem problem = self->subject->problem;
    problem.alpha = operands.alpha;
    problem.beta = operands.beta;
    Parameters parameters;
    args_pack(&arguments, &self->subject->signature, &problem, self->subject->launch.tile, operands,
              &parameters);
    const Geometry geometry = {how->grid, how->block, .shared_bytes = how->shared_bytes};
    return launch_function(self->function, geometry, parameters.addresses, why);
}

static void copy_strided(void *to, size_t to_step, const void *from, size_t from_step, size_t bytes,
                         int64_t count) {
    REQUIRE(count == 1
                ? cudaMemcpy(to, from, bytes, cudaMemcpyDefault)
                : cudaMemcpy2D(to, to_step, from, from_step, bytes, count, cudaMemcpyDefault));
}

// AB is made in the place of A and B, which lie one after the other.
static void arrange(Runner *runner, Operands operands, bool undo) {
    const KernelRunner *self = (KernelRunner *)runner;
    if (!launch_joins_inputs(&self->subject->launch))
        return;
    const int64_t batch = self->subject->problem.batch;
    const size_t a = problem_bytes(&self->subject->problem, OPERAND_A) / batch;
    const size_t pair = a + problem_bytes(&self->subject->problem, OPERAND_B) / batch;
    char *joined = NULL;
    REQUIRE(cudaMalloc((void **)&joined, pair * batch));
    if (undo) {
        copy_strided(joined, 0, operands.at[OPERAND_A], 0, pair * batch, 1);
        copy_strided(operands.at[OPERAND_A], a, joined, pair, a, batch);
        copy_strided(operands.at[OPERAND_B], pair - a, joined + a, pair, pair - a, batch);
    } else {
        copy_strided(joined, pair, operands.at[OPERAND_A], a, a, batch);
        copy_strided(joined + a, pair, operands.at[OPERAND_B], pair - a, pair - a, batch);
        copy_strided(operands.at[OPERAND_A], 0, joined, 0, pair * batch, 1);
    }
    REQUIRE(cudaDeviceSynchronize());
    REQUIRE(cudaFree(joined));
}

static void destroy(Runner *runner) {
    KernelRunner *self = (KernelRunner *)runner;
    if (self->module)
        gpu.driver.cuModuleUnload(self->module);
    free(self);
}

static void cut_short(Runner *runner, int barriers) {
    CUdeviceptr counter = 0;
    barriers++;
    if (!gpu.driver.cuModuleGetGlobal(&counter, NULL, ((KernelRunner *)runner)->module,
                                      "gemmbench_barriers_left"))
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        REQUIRE(cudaMemcpy((void *)counter, &barriers, sizeof barriers, cudaMemcpyDefault));
}

Runner *gpu_kernel_runner(Blob cubin, Subject *subject, Reason *why) {
    const Driver *driver = &gpu.driver;
    KernelRunner *self = allocate(sizeof *self);
    *self = (KernelRunner){.runner = {.launch = launch, .arrange = arrange, .destroy = destroy},
                           .subject = subject};
    if (!driver_succeeded(driver->cuModuleLoadData(&self->module, cubin.bytes), why) ||
        !driver_succeeded(
            driver->cuModuleGetFunction(&self->function, self->module, subject->signature.symbol),
            why)) {
        destroy(&self->runner);
        return NULL;
    }
    driver->cuFuncGetAttribute(&self->thread_limit, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                               self->function);
    driver->cuFuncGetAttribute(&self->registers, CU_FUNC_ATTRIBUTE_NUM_REGS, self->function);
    driver->cuFuncGetAttribute(&self->static_shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                               self->function);
    subject->static_shared = self->static_shared;
    subject->uses_shared = self->static_shared || subject->signature.has_dynamic_shared;
    subject->cut_short = cut_short;
    return &self->runner;
}
