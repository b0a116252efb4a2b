// A program's kernels, loaded on a machine. No CUDA type crosses this header.
#pragma once

#include "lib/base/cache.h"
#include "lib/base/text.h"
#include "tool/program/event.h"

typedef struct Module Module;
struct Module {
    // Starts the kernel as the event says. False, with the reason, if that is refused.
    bool (*launch)(Module *self, const Event *launch, void **parameters, Reason *why);
    // The address of a __device__ variable, or NULL.
    void *(*variable)(Module *self, const char *symbol);
    // Sets bytes, in order with the launches.
    void (*set)(void *memory, int value, size_t bytes);
    void (*destroy)(Module *self);
};

// NULL, with the reason, if the cubin cannot be loaded.
Module *gpu_module(Blob cubin, Reason *why);

// The words for one of the runtime's error codes.
const char *gpu_error_text(uint64_t error);
