// One GPU, as the parts of the runtime share it.
#pragma once

#include "lib/runtime/driver.h"

typedef struct {
    Driver driver;
    Device device;
    CUdevice handle;
    CUcontext context;   // the primary one, which the CUDA runtime uses too
    CUstream own_stream; // waits for no other, and is never captured
} Gpu;

bool gpu_open(Gpu *gpu, int index, Reason *why);
void gpu_close(Gpu *gpu);

// What the thread had before gpu_enter().
typedef struct {
    bool pushed;
    CUstreamCaptureMode capture_mode;
} Visit;

// Brackets all use of the GPU. In between, its context is current, and the thread may allocate and
// load while it or another thread is capturing a graph.
bool gpu_enter(const Gpu *gpu, Visit *visit, Reason *why);
void gpu_leave(const Gpu *gpu, Visit visit);
