// Calls a user's host function through its adapter, on either machine.
#pragma once

#include "tool/user/subject.h"

// Each call takes its arguments from the subject's launch and problem as they then are. With a
// `distant` machine, the operands lie on it and the function is given copies in the host's memory.
Runner *function_runner(const char *path, Subject *subject, const Machine *distant, Reason *why);
