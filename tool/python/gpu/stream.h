// What a Python function's runner needs of the open GPU. No CUDA type crosses this header.
#pragma once

#include "lib/base/text.h"

uintptr_t gpu_stream_handle(void);
bool gpu_stream_is_recording(void);
// False if a launch has failed, and nothing has looked.
bool gpu_launches_succeeded(Reason *why);
