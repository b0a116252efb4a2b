// Launches a kernel that is loaded.
#pragma once

#include "lib/base/tile.h"
#include "lib/runtime/driver.h"

typedef struct {
    Dim grid, block;
    unsigned cluster, shared_bytes;
    bool dependent_launch;
} Geometry;

// Lets the function have that much dynamic shared memory.
bool function_allow_shared(const Driver *driver, CUfunction function, size_t shared_bytes,
                           Reason *why);

// How many clusters fit on the GPU at once when each block takes that much shared memory.
int function_resident_clusters(const Driver *driver, CUfunction function, unsigned cluster,
                               size_t shared_bytes);

bool function_launch(const Driver *driver, CUfunction function, Geometry geometry, CUstream stream,
                     void **args, Reason *why);
