// A function that takes nothing and multiplies the file's global arrays is judged through one of
// ours, which takes matrices and copies them to and from those arrays.
#pragma once

#include "tool/user/outline.h"

#include <stddef.h>

// Writes that function, to follow the file. False if the file has no such function of its own.
bool globals_write_wrapper(const Outline *outline, char *text, size_t size);
