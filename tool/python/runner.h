// Runs the function that the adapter has open.
#pragma once

#include "tool/user/subject.h"

// What importing a file, or the first call at a size, may take beyond the timeout.
#define PYTHON_COMPILE_SECONDS 300

// It computes the subject's problem, which may change from call to call.
Runner *python_runner(const Subject *subject, bool is_on_gpu);
