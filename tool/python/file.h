// What can be told of a Python file without Python. Any process may ask.
#pragma once

#include "lib/base/portable.h"

bool python_is_file(const char *path);
// Whether it imports NumPy, and nothing that runs on a GPU.
bool python_runs_on_cpu(const char *path);
// Changes with the file, and with those beside it that it imports or names.
uint64_t python_source_hash(const char *path);
