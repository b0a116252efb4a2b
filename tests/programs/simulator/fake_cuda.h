// What the fake CUDA library knows of a program's kernels.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void *function;
    void (*call)(void **parameters);
    size_t sizes[32]; // of its parameters, up to a 0
} FakeKernel;

void fake_register(const FakeKernel *kernel);
// Of grid, block and dynamic shared memory, in that order. False if no GPU would accept them.
bool fake_run(const char *symbol, const unsigned geometry[7], void **parameters);
