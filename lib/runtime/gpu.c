#include "lib/runtime/gpu.h"

#include "lib/runtime/function.h"
#include "lib/runtime/unit.h"

#include <stdlib.h>

bool gpu_enter(const Gpu *gpu, Visit *visit, Reason *why) {
    const Driver *driver = &gpu->driver;
    CUcontext current = NULL;
    driver->cuCtxGetCurrent(&current);
    *visit = (Visit){current != gpu->context, CU_STREAM_CAPTURE_MODE_RELAXED};
    if (visit->pushed && !driver_check(driver, driver->cuCtxPushCurrent(gpu->context), why))
        return false;
    driver->cuThreadExchangeStreamCaptureMode(&visit->capture_mode);
    return true;
}

void gpu_leave(const Gpu *gpu, Visit visit) {
    gpu->driver.cuThreadExchangeStreamCaptureMode(&visit.capture_mode);
    if (visit.pushed)
        gpu->driver.cuCtxPopCurrent(&(CUcontext){NULL});
}

// It depends on which of its SMs this particular chip lacks. The driver tells it only of a kernel.
static bool count_large_clusters(Gpu *gpu, Reason *why) {
    static const char *const name = "empty.cu", *const text =
                                                    "extern \"C\" __global__ void empty() {}";
    const Driver *driver = &gpu->driver;
    Device *device = &gpu->device;
    const Unit unit = unit_of(1, &name, &text);
    Blob cubin;
    if (!unit_cubin(&unit, &(Source){""}, device->arch, &cubin, why))
        return false;
    CUmodule module;
    CUfunction function;
    const bool loaded = driver_check(driver, driver->cuModuleLoadData(&module, cubin.bytes), why);
    free(cubin.bytes);
    if (!loaded)
        return false;
    const bool ready =
        driver_check(driver, driver->cuModuleGetFunction(&function, module, "empty"), why) &&
        function_allow_shared(driver, function, device->shared_bytes_per_block, why);
    for (int i = 0; ready && i < COUNT_OF(device->large_clusters); i++)
        device->large_clusters[i] =
            function_resident_clusters(driver, function, 4 << i, device->shared_bytes_per_block);
    driver->cuModuleUnload(module);
    return ready;
}

static bool start(Gpu *gpu, Reason *why) {
    const Driver *driver = &gpu->driver;
    Visit visit;
    if (!gpu_enter(gpu, &visit, why))
        return false;
    const bool started =
        (gpu->device.arch < HOPPER_ARCH || count_large_clusters(gpu, why)) &&
        driver_check(driver, driver->cuStreamCreate(&gpu->own_stream, CU_STREAM_NON_BLOCKING), why);
    gpu_leave(gpu, visit);
    return started;
}

bool gpu_open(Gpu *gpu, int index, Reason *why) {
    Driver *driver = &gpu->driver;
    if (!driver_open(driver, why) || !driver_describe(driver, index, &gpu->device, why) ||
        !unit_suits(&gpu->device, why) ||
        !driver_check(driver, driver->cuDeviceGet(&gpu->handle, index), why) ||
        !driver_check(driver, driver->cuDevicePrimaryCtxRetain(&gpu->context, gpu->handle), why))
        return false;
    if (start(gpu, why))
        return true;
    driver->cuDevicePrimaryCtxRelease(gpu->handle);
    return false;
}

void gpu_close(Gpu *gpu) {
    gpu->driver.cuStreamDestroy(gpu->own_stream);
    gpu->driver.cuDevicePrimaryCtxRelease(gpu->handle);
}
