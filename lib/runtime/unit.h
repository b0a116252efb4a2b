// Compiles device code with NVRTC. It needs no GPU, and may run on several threads at once.
#pragma once

#include "lib/base/cache.h"
#include "lib/plan/plan.h"

// A translation unit in memory: its first file, and all that this may include.
typedef struct {
    int count;
    const char *const *names, *const *texts;
    uint64_t hash; // of the files, the compiler's version and its options
} Unit;

typedef struct {
    int arch;
    bool as_ptx; // in place of a cubin, for the driver to compile for a later GPU
} Target;

static inline Target target_of(const Device *device) {
    return (Target){device->arch, device->is_imitation};
}

Unit unit_of(int count, const char *const *names, const char *const *texts);
// kernels.cu, which the build embeds in the library.
Unit unit_of_kernels(void);

// Refuses a GPU that is too old for the kernels, or too new for the compiler.
bool unit_suits(const Device *device, Reason *why);

// Sets `log`, if given, to the compiler's messages and ptxas's report, from malloc().
bool unit_compile(const Unit *unit, const Source *source, Target target, Blob *cubin, char **log,
                  Reason *why);
// The same, by way of the cache on disk.
bool unit_cubin(const Unit *unit, const Source *source, Target target, Blob *cubin, Reason *why);
