// NVRTC, loaded only when a call is first taken. Linking it would cost every process that inherits
// us, and would put our copy in place of the program's own.
#pragma once

#include "lib/base/text.h"

// It must succeed before the runtime is used.
bool compiler_open(Reason *why);
