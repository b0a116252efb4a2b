#include "tool/machine/gpu/context.h"

#include "tool/base/watch.h"

#include <cublasLt.h>
#include <dlfcn.h>
#include <stdlib.h>

Context gpu;

void require_success(cudaError_t error, const char *call) {
    if (error != cudaSuccess)
        machine_failed("%.*s failed: %s", (int)strcspn(call, "("), call, cudaGetErrorString(error));
}

// The runtime's codes for these are the driver's.
static bool refuse_with(CUresult error, const char *text, Reason *why) {
    refuse(why, "%s", text);
    why->cause = error == CUDA_ERROR_OUT_OF_MEMORY        ? CAUSE_OUT_OF_MEMORY
                 : error == CUDA_ERROR_ILLEGAL_ADDRESS    ? CAUSE_ILLEGAL_ADDRESS
                 : error == CUDA_ERROR_MISALIGNED_ADDRESS ? CAUSE_MISALIGNED_ADDRESS
                                                          : CAUSE_OTHER;
    return false;
}

bool runtime_succeeded(cudaError_t error, Reason *why) {
    if (error == cudaSuccess)
        return true;
    cudaGetLastError();
    return refuse_with((CUresult)error, cudaGetErrorString(error), why);
}

bool driver_succeeded(CUresult error, Reason *why) {
    if (error == CUDA_SUCCESS)
        return true;
    const char *text = "unknown driver error";
    gpu.driver.cuGetErrorString(error, &text);
    return refuse_with(error, text, why);
}

// These would change the baseline's accuracy, and are read when the libraries start.
static void ignore_accuracy_settings(void) {
    static const char *const names[] = {"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION",
                                        "CUBLAS_EMULATE_DOUBLE_PRECISION"};
    for (int i = 0; i < COUNT_OF(names); i++)
        unsetenv(names[i]);
}

static bool find_gpu(int index, Reason *why) {
    int driver_version = 0, count = 0;
    cudaDriverGetVersion(&driver_version);
    if (!driver_version)
        return refuse(why, "no NVIDIA driver is installed");
    if (!runtime_succeeded(cudaGetDeviceCount(&count), why))
        return false;
    TEXT_SET(gpu.device.driver_version, "%d.%d", driver_version / 1000, driver_version % 1000 / 10);
    return index < count || refuse(why, "there is no GPU %d: the last is GPU %d", index, count - 1);
}

static bool find_driver_calls(Reason *why) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    // Through a second macro, so that cuda.h can first turn a name into its current version.
#define QUOTED(name) #name
#define FIND_CALL(name)                                                                            \
    if (!(*(void **)&gpu.driver.name = dlsym(library, QUOTED(name))))                              \
        return refuse(why, "the driver is too old: it lacks %s", QUOTED(name));
    DRIVER_CALLS(FIND_CALL)
    return true;
}

static int attribute(enum cudaDeviceAttr which) {
    int value;
    REQUIRE(cudaDeviceGetAttribute(&value, which, gpu.index));
    return value;
}

bool context_describe(int index, Reason *why) {
    ignore_accuracy_settings();
    struct cudaDeviceProp properties;
    if (!find_gpu(index, why) || !find_driver_calls(why) ||
        !runtime_succeeded(cudaGetDeviceProperties(&properties, index), why))
        return false;
    gpu.index = index;
    Device *device = &gpu.device;
    device->is_gpu = true;
    TEXT_SET(device->name, "%s", properties.name);
    TEXT_SET(device->uuid, "GPU");
    for (int i = 0; i < COUNT_OF(properties.uuid.bytes); i++)
        TEXT_APPEND(device->uuid, "%s%02x", i % 2 == 0 && i != 2 && i <= 10 ? "-" : "",
                    (uint8_t)properties.uuid.bytes[i]);
    device->arch = 10 * properties.major + properties.minor;
    device->processors = properties.multiProcessorCount;
    device->clock_mhz = attribute(cudaDevAttrClockRate) / 1e3;
    device->bytes_per_second = 2e3 * attribute(cudaDevAttrMemoryClockRate) *
                               attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
    device->memory_bytes = properties.totalGlobalMem;
    device->cache_bytes = properties.l2CacheSize;
    device->shared_bytes_per_block = properties.sharedMemPerBlockOptin;
    device->shared_bytes_per_sm = properties.sharedMemPerMultiprocessor;
    device->threads_per_sm = properties.maxThreadsPerMultiProcessor;
    const size_t cublas = cublasLtGetVersion();
    TEXT_SET(device->cublas_version, "%zu.%zu.%zu", cublas / 10000, cublas / 100 % 100,
             cublas % 100);
    return true;
}

bool context_start(Reason *why) {
    return runtime_succeeded(cudaSetDevice(gpu.index), why) &&
           runtime_succeeded(cudaStreamCreate(&gpu.stream), why);
}
