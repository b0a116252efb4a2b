// Compiles the embedded kernels.cu. It needs no GPU, and may run on several threads at once.
#pragma once

#include "lib/base/cache.h"
#include "lib/plan/plan.h"

// Covers all that the cubin depends on.
uint64_t nvrtc_key(const Source *source, int arch);

bool nvrtc_knows(int arch);

// Sets `log`, if given, to the compiler's messages and ptxas's report, from malloc().
bool nvrtc_compile(const Source *source, int arch, Blob *cubin, char **log, Reason *why);
