#include "lib/plan/kernel.h"

#include <strings.h>

extern const Kernel naive_kernel, coalesced_kernel, tiled_kernel, outer_kernel, warp_kernel,
    mma_kernel, add_kernel;
extern const Kernel wgmma_kernel, split_kernel, skinny_kernel, tiny_kernel, auto_kernel;

static const Kernel *const ladder[] = {
    &naive_kernel, &coalesced_kernel, &tiled_kernel,  &outer_kernel, &warp_kernel, &mma_kernel,
    &wgmma_kernel, &split_kernel,     &skinny_kernel, &tiny_kernel,  &add_kernel,  &auto_kernel,
};

int kernel_count(void) {
    return COUNT_OF(ladder);
}

const Kernel *kernel_at(int index) {
    return ladder[index];
}

const Kernel *kernel_named(const char *name) {
    for (int i = 0; i < kernel_count(); i++)
        if (!strcasecmp(ladder[i]->name, name))
            return ladder[i];
    return NULL;
}

static bool suits_arch(const Kernel *kernel, int arch) {
    return arch >= kernel->first_arch && (!kernel->last_arch || arch <= kernel->last_arch);
}

bool kernel_suits(const Kernel *kernel, const Device *device, Op op) {
    if (op == OP_ADD ? !kernel->adds : kernel->only_adds)
        return false;
    if (!device->is_gpu)
        return kernel->runs_on == RUNS_ON_CPU;
    return kernel->runs_on != RUNS_ON_CPU && suits_arch(kernel, device->arch);
}

static bool step_fits(const Step *step, const Device *device, Reason *why) {
    if (step->shared_bytes > device->shared_bytes_per_block)
        return refuse(why, "the tile needs %u bytes of shared memory; the limit is %zu",
                      step->shared_bytes, device->shared_bytes_per_block);
    return true;
}

bool kernel_plan(const Kernel *kernel, const Request *request, Plan *plan, Reason *why) {
    const int arch = request->device->arch;
    if (request->problem.op == OP_ADD && !kernel->adds)
        return refuse(why, "%s only multiplies; --op add runs on auto", kernel->name);
    if (request->problem.op == OP_GEMM && kernel->only_adds)
        return refuse(why, "%s does not multiply; it needs --op add", kernel->name);
    const unsigned lacking = problem_kinds(&request->problem) & ~kernel->kinds;
    if (lacking)
        return refuse(why, "%s takes no %s products", kernel->name, kinds_name(lacking));
    if (!suits_arch(kernel, arch))
        return refuse(why, "%s needs sm_%d%s; this GPU is sm_%d", kernel->name, kernel->first_arch,
                      kernel->last_arch ? "" : " or later", arch);
    *plan = (Plan){.kernel = kernel->name};
    if (!kernel->plan(request, plan, why))
        return false;
    for (int i = 0; i < plan->step_count; i++)
        if (!step_fits(&plan->steps[i], request->device, why))
            return false;
    return true;
}
