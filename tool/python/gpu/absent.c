// Stands in for this folder in a build without the CUDA Toolkit. Nothing reaches these calls.
#include "tool/python/gpu/stream.h"

#include <stdlib.h>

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
