// Writes the function through which a user's host function is called, whatever its parameters.
#pragma once

#include "tool/user/function.h"

#define ADAPTER_HEADER "tool/user/adapter.cuh"
// What the shared object exports: void ADAPTER_SYMBOL(struct GemmbenchArguments *).
#define ADAPTER_SYMBOL "gemmbench_adapter"
// It exports this too if it was not optimised.
#define UNOPTIMISED_SYMBOL "gemmbench_unoptimised"
// What adapter.cuh needs of nvcc's linker.
#define ADAPTER_LINKING                                                                            \
    " -Xlinker --wrap=cudaMalloc,--wrap=cudaDeviceReset,--wrap=cudaMemcpy,--wrap=cudaMemcpyAsync," \
    "--wrap=__cudaPushCallConfiguration"

// It follows the user's source, which follows adapter.cuh.
void adapter_write(const Outline *outline, const Function *function, Language language,
                   FILE *source);
