// The python3 on PATH. Through a shim, such as pyenv's, only it can say where it lies.
#pragma once

#include "tool/python/message.h"

// Gives its `program`, and the `library` that holds the same interpreter.
bool python_locate(Message *place, Reason *why);

// A process has one library of each name, so PyTorch is given our cudart and cuBLAS, and fails to
// load if they are older than its own. In that case this starts the program again, on Python's.
void python_adopt_newer_cuda(char *const *argv);
