#include "tool/python/gpu/cuda.h"

#include "tool/machine/gpu/context.h"

int gpu_toolkit_version(void) {
    return CUDART_VERSION;
}

uintptr_t gpu_stream_handle(void) {
    return (uintptr_t)gpu.stream;
}

bool gpu_stream_is_recording(void) {
    enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    cudaStreamIsCapturing(gpu.stream, &status);
    return status != cudaStreamCaptureStatusNone;
}

bool gpu_launches_succeeded(Reason *why) {
    return runtime_succeeded(cudaGetLastError(), why);
}
