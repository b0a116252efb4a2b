// The open GPU, for the files of gpu/: its stream, the driver's calls and the library's runtime.
#pragma once

#include "lib/runtime/driver.h"
#include "lib/runtime/runtime.h"

#include <cuda_runtime_api.h>

typedef struct {
    int index;
    Device device;
    // It waits for the default stream, so work that a launcher puts there is timed too.
    cudaStream_t stream;
    Driver driver;
    Runtime *runtime;
} Context;

extern Context gpu;

// Describes the GPU, which is quick. The other two then make it ready for work, which is not.
bool context_describe(int index, Reason *why);
bool context_start(Reason *why);
bool context_start_runtime(Reason *why);

// For calls that only a failing machine can fail.
#define REQUIRE(call) require_success((call), #call)
void require_success(cudaError_t error, const char *call);

// False, with the error's words as the reason, unless it is a success.
bool runtime_succeeded(cudaError_t error, Reason *why);
bool driver_succeeded(CUresult error, Reason *why);
