// Empties the L2 cache before a cold burst, by reading zeros. Reading, unlike writing, leaves no
// dirty lines for the next kernel to write back.
#pragma once

extern "C" __global__ void evict(uint4 *zeros) {
    uint4 &own = zeros[(size_t)blockIdx.x * blockDim.x + threadIdx.x];
    const uint4 value = own;
    if (value.x | value.y | value.z | value.w)
        own = {};
}
