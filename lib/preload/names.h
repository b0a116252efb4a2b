// What --accelerate and the library that it preloads agree on.
#pragma once

#define PRELOAD_LIBRARY "libgemmbench-preload.so"

// It holds the number of the process that is the command itself, which speaks even with no CUDA.
#define COMMAND_VARIABLE "GEMMBENCH_COMMAND_PID"
