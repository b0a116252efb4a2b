// i32 as four planes of bytes. Modulo 2^32, signs need no care.
#pragma once

#include "lib/kernels/pack/run.cuh"

template <bool IS_B>
DEVICE void store_run(uint8_t *row, const PackJob &job, int run, const Run &values, Sum) {
#pragma unroll
    for (int plane = 0; plane < 4; plane++) {
        const auto four = [&](int first) { return gather_bytes(values.at + first, plane); };
        ((uint4 *)(row + (IS_B ? 3 - plane : plane) * job.plane_bytes))[run] = {four(0), four(4),
                                                                                four(8), four(12)};
    }
}
