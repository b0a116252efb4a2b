// Finds out what the driver does not tell of a GPU: the rates of its arithmetic units, and how many
// large clusters it holds. The answer is kept in the cache on disk.
#pragma once

#include "lib/base/cache.h"
#include "lib/runtime/gpu.h"

// The probe's kernel, by way of the cache on disk. It needs no context.
bool probe_cubin(const Device *device, Blob *cubin, Reason *why);

// The GPU's context must be current.
bool probe_device(Gpu *gpu, Reason *why);

// The best reading of each unit, before it is rounded. It is never taken from the cache.
bool probe_measure(Gpu *gpu, double measured[UNIT_COUNT], Reason *why);
