// Empties the L2 cache.
#pragma once

#include "tool/machine/gpu/context.h"

void evict_cache(void);
