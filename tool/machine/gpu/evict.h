// Empties the L2 cache.
#pragma once

#include "tool/machine/gpu/context.h"

// Also the kernel to ask the driver about where any will do, as it compiles in a moment.
CUfunction evict_function(void);
void evict_cache(void);
