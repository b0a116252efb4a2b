// The CUDA driver, found at run time so that a program starts where there is none. The library
// leaves the CUDA runtime alone, and with it the caller's last error.
#pragma once

#include "lib/base/device.h"
#include "lib/base/text.h"

#include <cuda.h>

#define DRIVER_CALLS(X)                                                                            \
    X(cuInit)                                                                                      \
    X(cuGetErrorString)                                                                            \
    X(cuDriverGetVersion)                                                                          \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceGetUuid)                                                                             \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceTotalMem)                                                                            \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuDevicePrimaryCtxRelease)                                                                   \
    X(cuCtxGetCurrent)                                                                             \
    X(cuCtxGetId)                                                                                  \
    X(cuCtxGetDevice)                                                                              \
    X(cuDevicePrimaryCtxGetState)                                                                  \
    X(cuStreamGetCtx)                                                                              \
    X(cuCtxPushCurrent)                                                                            \
    X(cuCtxPopCurrent)                                                                             \
    X(cuStreamCreate)                                                                              \
    X(cuStreamDestroy)                                                                             \
    X(cuStreamSynchronize)                                                                         \
    X(cuStreamGetId)                                                                               \
    X(cuStreamGetCaptureInfo)                                                                      \
    X(cuThreadExchangeStreamCaptureMode)                                                           \
    X(cuUserObjectCreate)                                                                          \
    X(cuUserObjectRelease)                                                                         \
    X(cuGraphRetainUserObject)                                                                     \
    X(cuMemAlloc)                                                                                  \
    X(cuMemFree)                                                                                   \
    X(cuMemPoolCreate)                                                                             \
    X(cuMemPoolDestroy)                                                                            \
    X(cuMemPoolSetAttribute)                                                                       \
    X(cuMemAllocFromPoolAsync)                                                                     \
    X(cuMemFreeAsync)                                                                              \
    X(cuMemsetD8Async)                                                                             \
    X(cuMemcpyDtoHAsync)                                                                           \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleUnload)                                                                              \
    X(cuModuleGetFunction)                                                                         \
    X(cuFuncGetAttribute)                                                                          \
    X(cuFuncSetAttribute)                                                                          \
    X(cuOccupancyMaxActiveClusters)                                                                \
    X(cuLaunchKernelEx)                                                                            \
    X(cuTensorMapEncodeTiled)                                                                      \
    /* The rest serve the tool. */                                                                 \
    X(cuModuleGetGlobal)                                                                           \
    X(cuGraphKernelNodeGetParams)                                                                  \
    X(cuKernelGetFunction)                                                                         \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor)                                                 \
    X(cuMemGetAllocationGranularity)                                                               \
    X(cuMemAddressReserve)                                                                         \
    X(cuMemAddressFree)                                                                            \
    X(cuMemCreate)                                                                                 \
    X(cuMemRelease)                                                                                \
    X(cuMemMap)                                                                                    \
    X(cuMemUnmap)                                                                                  \
    X(cuMemSetAccess)

typedef struct {
#define DECLARE_CALL(name) __typeof__(name) *(name);
    DRIVER_CALLS(DECLARE_CALL)
#undef DECLARE_CALL
} Driver;

// Finds and starts the driver.
bool driver_open(Driver *driver, Reason *why);

// False, with the error's words and cause as the reason, unless it is a success.
bool driver_check(const Driver *driver, CUresult error, Reason *why);
Cause driver_cause(CUresult error);

// All but `rates`, `large_clusters` and `cublas_version`. It makes no context, and so is quick.
bool driver_describe(const Driver *driver, int index, Device *device, Reason *why);
