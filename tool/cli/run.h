// Turns jobs into rows, and rows into an exit code.
#pragma once

#include "tool/cli/output.h"

// Runs the resolved jobs that the output still lacks.
int run_jobs(List *list, Output *output);
