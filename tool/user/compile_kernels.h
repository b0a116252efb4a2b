// Compiles a file's kernels, alone or with the program that launches them.
#pragma once

#include "tool/user/source.h"

// Chooses a kernel by the case's entry and part.
bool compile_kernel(Source *source, Compiled *compiled, Reason *why);
// `start` is main(), or a function without parameters that is to stand for it.
bool compile_program(Source *source, const Definition *start, Compiled *compiled, Reason *why);
