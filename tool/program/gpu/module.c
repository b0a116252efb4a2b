#include "tool/program/module.h"

#include "tool/base/watch.h"
#include "tool/machine/gpu/context.h"

#include <stdlib.h>

typedef struct {
    Module module;
    CUmodule loaded;
    // The last that was launched, since a timing loop should not pay to look it up.
    const char *symbol;
    CUfunction function;
} GpuModule;

static bool find_function(GpuModule *self, const Event *launch, Reason *why) {
    const Driver *driver = &gpu.driver;
    if (self->symbol == launch->symbol)
        return true;
    self->symbol = NULL;
    if (!driver_succeeded(
            driver->cuModuleGetFunction(&self->function, self->loaded, launch->symbol), why) ||
        !driver_succeeded(driver->cuFuncSetAttribute(
                              self->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                              (int)launch->shared),
                          why))
        return false;
    self->symbol = launch->symbol;
    return true;
}

static bool launch(Module *module, const Event *how, void **parameters, Reason *why) {
    GpuModule *self = (GpuModule *)module;
    CUlaunchAttribute attributes[2];
    unsigned count = 0;
    if (how->cluster)
        attributes[count++] = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                  .value.clusterDim = {how->cluster & 0xFFFF,
                                                                       how->cluster >> 16 & 0xFFFF,
                                                                       how->cluster >> 32}};
    if (how->cooperative)
        attributes[count++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    const CUlaunchConfig config = {how->grid_x,  how->grid_y,  how->grid_z, how->block_x,
                                   how->block_y, how->block_z, how->shared, gpu.stream,
                                   attributes,   count};
    return find_function(self, how, why) &&
           driver_succeeded(gpu.driver.cuLaunchKernelEx(&config, self->function, parameters, NULL),
                            why);
}

static void *variable(Module *module, const char *symbol) {
    CUdeviceptr address = 0;
    gpu.driver.cuModuleGetGlobal(&address, NULL, ((GpuModule *)module)->loaded, symbol);
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

static void set(void *memory, int value, size_t bytes) {
    // It can only fail after a kernel has, which the next wait reports.
    cudaMemsetAsync(memory, value, bytes, gpu.stream);
}

static void destroy(Module *module) {
    gpu.driver.cuModuleUnload(((GpuModule *)module)->loaded);
    free(module);
}

Module *gpu_module(Blob cubin, Reason *why) {
    CUmodule loaded = NULL;
    if (!driver_succeeded(gpu.driver.cuModuleLoadData(&loaded, cubin.bytes), why))
        return NULL;
    GpuModule *self = allocate(sizeof *self);
    *self = (GpuModule){.module = {launch, variable, set, destroy}, .loaded = loaded};
    return &self->module;
}

const char *gpu_error_text(uint64_t error) {
    return cudaGetErrorString((cudaError_t)error);
}
