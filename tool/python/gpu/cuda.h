// What running a Python function needs of CUDA. No CUDA type crosses this header.
#pragma once

#include "lib/base/text.h"

// As in CUDART_VERSION; 0 in a build without the toolkit. It does not start CUDA.
int gpu_toolkit_version(void);

uintptr_t gpu_stream_handle(void);
bool gpu_stream_is_recording(void);
// False if a launch has failed, and nothing has looked.
bool gpu_launches_succeeded(Reason *why);
