#include "lib/runtime/gpu.h"

#include "lib/runtime/probe.h"
#include "lib/runtime/unit.h"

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

static bool start(Gpu *gpu, Reason *why) {
    const Driver *driver = &gpu->driver;
    Visit visit;
    if (!gpu_enter(gpu, &visit, why))
        return false;
    const bool has_stream =
        driver_check(driver, driver->cuStreamCreate(&gpu->own_stream, CU_STREAM_NON_BLOCKING), why);
    const bool started = has_stream && probe_device(gpu, why);
    if (has_stream && !started)
        driver->cuStreamDestroy(gpu->own_stream);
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
