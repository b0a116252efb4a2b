// What the PTX of `nvcc -G -ptx` says of a file's kernels and variables.
#pragma once

#include "tool/user/signature.h"

// Each gives the count, and a list from malloc(). -1 means unreadable debug information.
int ptx_kernels(const char *ptx, Signature **kernels);
int ptx_variables(const char *ptx, Variable **variables);
