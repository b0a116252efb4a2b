// From the sums in a block's registers to C: joining the slices of K, and coalesced stores.
#pragma once

#include "kernels/pipeline/reader.cuh"

// Scales the sums, and returns the shape with an alpha of 1. Doing so before any 16-byte store lets
// the compiler keep the running sums in whichever registers avoid bank conflicts.
template <int FOURS> DEVICE Shape apply_alpha(Sum (&sums)[FOURS][4], Shape shape) {
#pragma unroll
    for (int i = 0; i < 4 * FOURS; i++)
        sums[i / 4][i % 4] *= scalar_as<Sum>(shape.alpha);
    *(Sum *)&shape.alpha = 1;
    return shape;
}

// Where the blocks that share a tile meet.
struct Meeting {
    Sum *partials;      // a tile of sums for each of them
    unsigned *arrivals; // zero before and after
    int slice, slices;
};

// Every block leaves its sums in memory. The last to arrive adds them up, always in the same order
// so that results repeat, and returns true. None waits for another.
template <int FOURS> DEVICE bool join_slices(Sum (&sums)[FOURS][4], Meeting meeting) {
    constexpr int WIDTH = 16 / sizeof(Sum), VECTORS = 4 * FOURS / WIDTH;
    const auto sum = [&](int i) -> Sum & { return sums[i / 4][i % 4]; };
    using Sums = Vector<Sum, WIDTH>;
    Sums *const partials = (Sums *)meeting.partials + threadIdx.x;
#pragma unroll
    for (int i = 0; i < VECTORS; i++) {
        Sums partial;
#pragma unroll
        for (int j = 0; j < WIDTH; j++)
            partial.at[j] = sum(i * WIDTH + j);
        partials[(meeting.slice * VECTORS + i) * THREADS] = partial;
    }
    __syncthreads();
    bool is_last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicInc(meeting.arrivals, meeting.slices - 1) == meeting.slices - 1U;
        __threadfence();
    }
    if (!__syncthreads_or(is_last))
        return false;

#pragma unroll
    for (int i = 0; i < 4 * FOURS; i++)
        sum(i) = 0;
    constexpr int IN_FLIGHT = MAX(16 / VECTORS, 1);
#pragma unroll IN_FLIGHT
    for (int slice = 0; slice < meeting.slices; slice++)
#pragma unroll
        for (int i = 0; i < VECTORS; i++) {
            const Sums partial = partials[(slice * VECTORS + i) * THREADS];
#pragma unroll
            for (int j = 0; j < WIDTH; j++)
                sum(i * WIDTH + j) += partial.at[j];
        }
    return true;
}

// A warp's sums leave through shared memory, 16 rows at a time, so that neighbouring lanes store
// neighbouring addresses however the sums were spread over them and however C is aligned.
constexpr int SLAB_ROWS = 16;
struct alignas(16) Slab {
    Sum at[SLAB_ROWS][WARP_N + 8];
};

// `c` is the slab's first element, from which `rows` and `columns` remain in the matrix.
DEVICE void store_slab(const Slab &slab, Out *c, const Shape &shape, int rows, int columns) {
    constexpr int WIDTH = MIN(C_ALIGNMENT / sizeof(Out), 16 / sizeof(Sum));
    constexpr int ACROSS = common_divisor(WARP_N / WIDTH, WARP_SIZE), DOWN = WARP_SIZE / ACROSS;
    const int lane = threadIdx.x % WARP_SIZE;
#pragma unroll
    for (int down = 0; down < SLAB_ROWS; down += DOWN)
#pragma unroll
        for (int along = 0; along < WARP_N; along += ACROSS * WIDTH) {
            const int y = down + lane / ACROSS, x = along + lane % ACROSS * WIDTH;
            const auto sums = *(const Vector<Sum, WIDTH> *)&slab.at[y][x];
            if (y < rows && x < columns)
                store_results(shape, sums, c + c_index(shape, y, x));
        }
}
