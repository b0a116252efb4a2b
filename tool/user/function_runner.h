// Calls a user's host function through its adapter, on either machine.
#pragma once

#include "tool/user/subject.h"

// Each call takes its arguments from the subject's launch and problem as they then are. With
// `needs_copies`, the function is given copies of the machine's operands in the host's memory.
Runner *function_runner(const char *path, Subject *subject, const Machine *machine,
                        bool needs_copies, Reason *why);
