// Runs a launch plan: binds its arguments to the operands of each call, and launches its steps.
#include "tool/base/watch.h"
#include "tool/machine/gpu/compiler.h"
#include "tool/machine/gpu/gpu.h"
#include "tool/machine/gpu/launch.h"

#include <stdlib.h>

typedef struct {
    Runner runner;
    Plan plan;
    Type sum;
    bool exchanged;
    CUmodule modules[PLAN_STEP_LIMIT];
    CUfunction functions[PLAN_STEP_LIMIT];
    char *workspace;
} PlanRunner;

static void *resolve(const PlanRunner *self, Operands operands, Address address) {
    char *const buffers[BUFFER_COUNT] = {operands.at[self->exchanged],
                                         operands.at[!self->exchanged], operands.at[OPERAND_C],
                                         self->workspace};
    return buffers[address.buffer] + address.offset;
}

// The type matters when TMA adds to C, and for tf32, to which TMA rounds each f32 where the tensor
// cores would truncate it.
static CUtensorMapDataType map_type(Type type) {
    switch (type) {
    case TYPE_F64:
        return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
    case TYPE_F32:
        return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    case TYPE_TF32:
        return CU_TENSOR_MAP_DATA_TYPE_TFLOAT32;
    case TYPE_F16:
        return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    case TYPE_BF16:
        return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    case TYPE_I32:
        return CU_TENSOR_MAP_DATA_TYPE_UINT32;
    default:
        return CU_TENSOR_MAP_DATA_TYPE_UINT8;
    }
}

static bool encode_map(const TensorMap *map, void *base, CUtensorMap *encoded, Reason *why) {
    static const cuuint32_t unit_strides[] = {1, 1, 1, 1, 1};
    const CUtensorMapSwizzle swizzle = map->swizzle_bytes == 128  ? CU_TENSOR_MAP_SWIZZLE_128B
                                       : map->swizzle_bytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                                       : map->swizzle_bytes == 32 ? CU_TENSOR_MAP_SWIZZLE_32B
                                                                  : CU_TENSOR_MAP_SWIZZLE_NONE;
    return driver_succeeded(
        gpu.driver.cuTensorMapEncodeTiled(
            encoded, map_type(map->type), map->rank, base, map->size, map->stride_bytes, map->box,
            unit_strides, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
            CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
        why);
}

static bool launch_step(PlanRunner *self, int index, Operands operands, Reason *why) {
    const Step *step = &self->plan.steps[index];
    _Alignas(128) unsigned char parameters[STEP_PARAMETER_BYTES];
    memcpy(parameters, step->parameters, sizeof parameters);
    for (int i = 0; i < step->binding_count; i++) {
        const Binding *binding = &step->bindings[i];
        void *member = parameters + binding->offset;
        if (binding->kind == BINDING_ADDRESS)
            *(void **)member = resolve(self, operands, binding->address);
        else if (binding->kind == BINDING_SCALES)
            shape_set_scales(member, self->sum, operands.alpha, operands.beta);
        else if (!encode_map(&binding->map, resolve(self, operands, binding->map.base), member,
                             why))
            return false;
    }
    const Geometry geometry = {step->grid, step->block, step->cluster, step->shared_bytes,
                               step->dependent_launch};
    return launch_function(self->functions[index], geometry, (void *[]){parameters}, why);
}

static bool launch(Runner *runner, Operands operands, Reason *why) {
    PlanRunner *self = (PlanRunner *)runner;
    for (int i = 0; i < self->plan.step_count; i++)
        if (!launch_step(self, i, operands, why))
            return false;
    return true;
}

static const char *fallback(Runner *runner) {
    const PlanRunner *self = (PlanRunner *)runner;
    uint32_t flag = 0;
    if (self->plan.fallback)
        REQUIRE(cudaMemcpy(&flag, self->workspace + self->plan.fallback_flag.offset, sizeof flag,
                           cudaMemcpyDefault));
    return flag ? self->plan.fallback : NULL;
}

static void destroy(Runner *runner) {
    PlanRunner *self = (PlanRunner *)runner;
    for (int i = 0; i < self->plan.step_count; i++)
        if (self->modules[i])
            gpu.driver.cuModuleUnload(self->modules[i]);
    cudaFree(self->workspace);
    free(self);
}

static bool load_step(PlanRunner *self, int index, Reason *why) {
    const Step *step = &self->plan.steps[index];
    CUfunction *function = &self->functions[index];
    if (!compiler_load(&step->source, &self->modules[index], why) ||
        !driver_succeeded(
            gpu.driver.cuModuleGetFunction(function, self->modules[index], step->entry), why) ||
        !launch_allow_shared(*function, step->shared_bytes, why))
        return false;
    int limit = 0;
    gpu.driver.cuFuncGetAttribute(&limit, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, *function);
    const unsigned threads = step->block.x * step->block.y * step->block.z;
    return threads <= (unsigned)limit ||
           refuse(why, "the tile needs %u threads; its registers allow %d", threads, limit);
}

void gpu_precompile(const Plan *plan) {
    for (int i = 0; i < plan->step_count; i++)
        compiler_request(&plan->steps[i].source);
}

Runner *gpu_plan_runner(const Plan *plan, const Problem *problem, Reason *why) {
    PlanRunner *self = allocate(sizeof *self);
    self->runner = (Runner){.launch = launch,
                            .fallback = fallback,
                            .destroy = destroy,
                            .products = plan->products,
                            .product_type = plan->product_type};
    self->plan = *plan;
    self->sum = type_info(problem->type)->sum;
    self->exchanged = problem->column_major;
    gpu_precompile(plan);
    for (int i = 0; i < plan->step_count; i++)
        if (!load_step(self, i, why)) {
            destroy(&self->runner);
            return NULL;
        }
    if (plan->workspace_bytes) {
        REQUIRE(cudaMalloc((void **)&self->workspace, plan->workspace_bytes));
        // Beyond the counters, NaN: a kernel that reads what it has not written fails its check.
        REQUIRE(cudaMemset(self->workspace, 0xFF, plan->workspace_bytes));
        REQUIRE(cudaMemset(self->workspace, 0, PLAN_COUNTER_BYTES));
    }
    return &self->runner;
}
