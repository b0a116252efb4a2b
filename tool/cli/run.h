// Turns jobs into rows, and rows into an exit code.
#pragma once

#include "tool/cli/output.h"

// EXIT_MACHINE_FAILED, 3, comes before both.
enum { EXIT_KERNEL_FAILED = 1, EXIT_USAGE = 2 };

// Runs the resolved jobs that the output still lacks.
int run_jobs(List *list, Output *output);
