// The kernels that are compiled or loaded.
#pragma once

#include "lib/runtime/gpu.h"
#include "lib/runtime/lru.h"
#include "lib/runtime/unit.h"

typedef struct {
    LruEntry entry;
    Blob cubin; // from compiling until loading
    CUmodule module;
    _Atomic(CUfunction) function; // set last
    int thread_limit;             // of a block, as its registers allow
} Module;

typedef struct {
    const Gpu *gpu;
    Unit unit;
    Lru table;
    int limit; // of those that no call or graph holds
} Modules;

void modules_start(Modules *modules, const Gpu *gpu, int limit);
void modules_end(Modules *modules);

// Unloads those beyond the limit.
void modules_trim(Modules *modules);

// Steps with one key run the same code.
uint64_t module_key(const Step *step);

// Compiles a kernel for module_hold() to find. It leaves the GPU alone, and a failure to that call.
void module_compile(Modules *modules, const Step *step);

// The step's kernel, loaded and held until module_drop(). NULL, with the reason, if it does not
// compile or does not fit.
Module *module_hold(Modules *modules, const Step *step, uint64_t key, Reason *why);
// For one that the caller holds.
void module_hold_again(Modules *modules, Module *module);
void module_drop(Modules *modules, Module *module);
