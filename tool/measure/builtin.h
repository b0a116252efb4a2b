// What `--kernel` can name: the library's kernels, between the CPU's and cuBLAS.
#pragma once

#include "lib/plan/kernel.h"
#include "tool/base/result.h"
#include "tool/measure/workbench.h"

// In the order of the ladder.
int builtin_count(void);
const Kernel *builtin_at(int index);
// NULL for an unknown name. Letter case does not matter.
const Kernel *builtin_named(const char *name);

// Writes the tiles worth trying for the case, at most `limit`, and counts them.
int builtin_tiles(const Case *request, const Device *device, Tile *tiles, int limit);

// Starts compiling what builtin_open() will need.
void builtin_prepare(const Case *request, const Device *device);

// Records the tile and the kernel chosen in the result. NULL, with the reason, if it cannot run.
Runner *builtin_open(Workbench *bench, Result *result, Reason *why);
