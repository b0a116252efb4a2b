// The open GPU, for the files of gpu/: its stream, and the calls that only the driver has.
#pragma once

#include "lib/base/device.h"
#include "lib/base/text.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

// Found at run time, so that the program starts where there is no driver.
#define DRIVER_CALLS(X)                                                                            \
    X(cuGetErrorString)                                                                            \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleUnload)                                                                              \
    X(cuModuleGetFunction)                                                                         \
    X(cuModuleGetGlobal)                                                                           \
    X(cuFuncGetAttribute)                                                                          \
    X(cuFuncSetAttribute)                                                                          \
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
    X(cuMemSetAccess)                                                                              \
    X(cuOccupancyMaxActiveClusters)                                                                \
    X(cuLaunchKernelEx)                                                                            \
    X(cuTensorMapEncodeTiled)

typedef struct {
#define DECLARE_CALL(name) __typeof__(name) *(name);
    DRIVER_CALLS(DECLARE_CALL)
#undef DECLARE_CALL
} Driver;

typedef struct {
    int index;
    Device device;
    // It waits for the default stream, so work that a launcher puts there is timed too.
    cudaStream_t stream;
    Driver driver;
} Context;

extern Context gpu;

// Describes the GPU, which is quick; context_start() then makes it ready for work, which is not.
bool context_describe(int index, Reason *why);
bool context_start(Reason *why);

// For calls that only a failing machine can fail.
#define REQUIRE(call) require_success((call), #call)
void require_success(cudaError_t error, const char *call);

// False, with the error's words as the reason, unless it is a success.
bool runtime_succeeded(cudaError_t error, Reason *why);
bool driver_succeeded(CUresult error, Reason *why);
