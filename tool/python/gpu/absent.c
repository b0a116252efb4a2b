// Stands in for this folder in a build without the CUDA Toolkit.
#include "tool/python/gpu/cuda.h"

#include <stdlib.h>

int gpu_toolkit_version(void) {
    return 0;
}

// Nothing reaches the rest.
uintptr_t gpu_stream_handle(void) {
    abort();
}

bool gpu_stream_is_recording(void) {
    abort();
}

bool gpu_launches_succeeded(Reason *why) {
    (void)why;
    abort();
}
