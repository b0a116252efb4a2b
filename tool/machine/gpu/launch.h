// Launches on the GPU's stream.
#pragma once

#include "lib/base/tile.h"
#include "tool/machine/gpu/context.h"

typedef struct {
    Dim grid, block;
    unsigned cluster, shared_bytes;
    bool starts_early;
} Geometry;

// Lets the function have that much dynamic shared memory.
bool launch_allow_shared(CUfunction function, unsigned shared_bytes, Reason *why);

// How many clusters fit on the GPU at once when each block fills an SM's shared memory.
int launch_resident_clusters(CUfunction function, unsigned cluster);

bool launch_function(CUfunction function, Geometry geometry, void **args, Reason *why);
