// Goes before a CUDA program, so that the host's compiler can build it for the fake library.
#pragma once

#define __DEVICE_LAUNCH_PARAMETERS_H__ // its threadIdx is constant
#define __shared__ static
#define __launch_bounds__(...)
#include <cuda_runtime.h>

#define GEMMBENCH_WATCHED
#include "tool/user/typed_copies.cuh"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

extern "C" {
#include "tests/programs/simulator/fake_cuda.h"

extern uint3 threadIdx, blockIdx, blockDim, gridDim;
int shim_block_barrier(bool vote);
extern __thread unsigned char dynamic_shared[];
int gemmbench_barriers_left;
}

using std::max;
using std::min;

inline void __syncthreads() {
    shim_block_barrier(false);
}

template <typename Value> Value atomicAdd(Value *sum, Value term) {
    return std::exchange(*sum, *sum + term);
}

// kernel<<<...>>>(...) is rewritten as FakeLaunch<kernel>{...}(...).
template <auto kernel> struct FakeLaunch;

template <typename... Parameters, void (*kernel)(Parameters...)> struct FakeLaunch<kernel> {
    dim3 grid, block;
    size_t shared;
    cudaStream_t stream;

    FakeLaunch(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = nullptr)
        : grid(grid), block(block), shared(shared), stream(stream) {}

    template <size_t... indices> static void call(void **values, std::index_sequence<indices...>) {
        kernel(*(Parameters *)values[indices]...);
    }

    static inline const FakeKernel description = {
        (void *)kernel,
        [](void **values) { call(values, std::index_sequence_for<Parameters...>{}); },
        {sizeof(Parameters)...}};
    static inline const bool registered = (fake_register(&description), true);

    void operator()(Parameters... parameters) const {
        void *values[] = {(void *)&parameters..., nullptr};
        if (registered)
            cudaLaunchKernel((const void *)kernel, grid, block, values, shared, stream);
    }
};
