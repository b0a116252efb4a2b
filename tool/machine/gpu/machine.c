#include "lib/base/peak.h"
#include "lib/runtime/unit.h"
#include "tool/base/watch.h"
#include "tool/machine/gpu/burst.h"
#include "tool/machine/gpu/checker.h"
#include "tool/machine/gpu/compiler.h"
#include "tool/machine/gpu/context.h"
#include "tool/machine/gpu/gpu.h"
#include "tool/machine/gpu/rest.h"
#include "tool/machine/gpu/sensors.h"

static size_t free_bytes(void) {
    size_t available, total;
    runtime_trim(gpu.runtime);
    REQUIRE(cudaMemGetInfo(&available, &total));
    return available;
}

static void *allocate_on_gpu(size_t bytes) {
    void *memory;
    REQUIRE(cudaMalloc(&memory, bytes));
    return memory;
}

static void release(void *memory) {
    REQUIRE(cudaFree(memory));
}

static void copy(void *to, const void *from, size_t bytes) {
    REQUIRE(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu.stream));
    REQUIRE(cudaStreamSynchronize(gpu.stream));
}

static bool finish(Reason *why) {
    return runtime_succeeded(cudaDeviceSynchronize(), why);
}

static double peak(Type type) {
    return peak_native(&gpu.device, type);
}

static bool is_exclusive(void) {
    int mode = cudaComputeModeDefault;
    cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, gpu.index);
    return mode == cudaComputeModeExclusiveProcess;
}

static void vacate(void) {
    cudaDeviceReset();
}

static bool open_gpu(int index, Reason *why) {
    if (!context_describe(index, why) || !unit_suits(&gpu.device, why))
        return false;
    compiler_prepare();
    sensors_open();
    if (!context_start(why))
        return false;
    compiler_await_probe();
    return context_start_runtime(why);
}

const Machine *gpu_machine(int index, Reason *why) {
    static Machine machine = {.free_bytes = free_bytes,
                              .allocate = allocate_on_gpu,
                              .release = release,
                              .copy = copy,
                              .finish = finish,
                              .fill = checker_fill,
                              .find_changes = checker_find_changes,
                              .compare = checker_compare,
                              .reference = checker_reference,
                              .gather = checker_gather,
                              .burst_create = gpu_burst_create,
                              .burst_run = gpu_burst_run,
                              .burst_destroy = gpu_burst_destroy,
                              .read_sensors = sensors_read,
                              .rest = gpu_rest,
                              .peak = peak,
                              .vacate = vacate};
    if (!machine.device.is_gpu && open_gpu(index, why)) {
        machine.device = gpu.device;
        machine.is_exclusive = is_exclusive();
    }
    if (machine.device.is_gpu && index != gpu.index) {
        refuse(why, "this process already serves GPU %d", gpu.index);
        return NULL;
    }
    return machine.device.is_gpu ? &machine : NULL;
}
