// From the sums in a block's registers to C: joining the slices of K, and coalesced stores.
#pragma once

#include "lib/kernels/mma_ptx.cuh"
#include "lib/kernels/pipeline/layout.h"
#include "lib/kernels/pipeline/reader.cuh"

// Scaling the sums before any 16-byte store lets the compiler keep the running sums in whichever
// registers avoid bank conflicts.
template <int FOURS> DEVICE void scale_sums(Sum (&sums)[FOURS][4], Sum factor) {
#pragma unroll
    for (int i = 0; i < 4 * FOURS; i++)
        sums[i / 4][i % 4] *= factor;
}

// A block's place among those that split one tile along K.
struct Slice {
    Sum *partials;      // a tile of sums for each of them
    unsigned *arrivals; // zero before and after
    int index, count;
};

// Every block leaves its sums in memory. The last to arrive adds them up, always in the same order
// so that results repeat, and returns true. None waits for another.
template <int FOURS> DEVICE bool join_slices(Sum (&sums)[FOURS][4], Slice own) {
    constexpr int WIDTH = 16 / sizeof(Sum), VECTORS = 4 * FOURS / WIDTH;
    const auto sum = [&](int i) -> Sum & { return sums[i / 4][i % 4]; };
    using Sums = Vector<Sum, WIDTH>;
    Sums *const partials = (Sums *)own.partials + threadIdx.x;
#pragma unroll
    for (int i = 0; i < VECTORS; i++) {
        Sums partial;
#pragma unroll
        for (int j = 0; j < WIDTH; j++)
            partial.at[j] = sum(i * WIDTH + j);
        partials[(own.index * VECTORS + i) * THREADS] = partial;
    }
    __syncthreads();
    if (!__syncthreads_or(threadIdx.x == 0 && arrives_last(own.arrivals, own.count)))
        return false;

#pragma unroll
    for (int i = 0; i < 4 * FOURS; i++)
        sum(i) = 0;
    // Sixteen loads at a time hide the latency, and leave the registers that the main loop needs.
    constexpr int GROUP = common_divisor(VECTORS, 4), SLICES_AT_ONCE = 16 / GROUP;
#pragma unroll
    for (int first = 0; first < VECTORS; first += GROUP)
#pragma unroll 1
        for (int slice = 0; slice < own.count; slice += SLICES_AT_ONCE)
#pragma unroll
            for (int n = 0; n < SLICES_AT_ONCE * GROUP; n++) {
                const int from = slice + n / GROUP, i = first + n % GROUP;
                const Sums partial =
                    from < own.count ? partials[(from * VECTORS + i) * THREADS] : Sums{};
#pragma unroll
                for (int j = 0; j < WIDTH; j++)
                    sum(i * WIDTH + j) += partial.at[j];
            }
    return true;
}

// A warp's sums leave through shared memory, 16 rows at a time, so that neighbouring lanes store
// neighbouring addresses however the sums were spread over them and however C is aligned.
struct alignas(16) Slab {
    Sum at[SLAB_ROWS][slab_line_length(WARP_N)];
};

// `c` is the slab's first element, from which `rows` and `columns` remain in the matrix.
DEVICE void store_slab(const Slab &slab, Out *c, const Shape &shape, int rows, int columns) {
    constexpr int WIDTH = MIN(C_ALIGNMENT / sizeof(Out), 16 / sizeof(Sum));
    constexpr int ACROSS = common_divisor(WARP_N / WIDTH, WARP_SIZE), DOWN = WARP_SIZE / ACROSS;
    using Elements = Vector<Out, WIDTH>;
    const int lane = threadIdx.x % WARP_SIZE, y = lane / ACROSS, x = lane % ACROSS * WIDTH;
    c += index_of(shape.c, 0, y, x);
#pragma unroll
    for (int down = 0; down < SLAB_ROWS; down += DOWN)
#pragma unroll
        for (int along = 0; along < WARP_N; along += ACROSS * WIDTH) {
            const bool exists = down < rows - y && along < columns - x;
            Elements *const to = (Elements *)(c + index_of(shape.c, 0, down, along));
            const auto sums = *(const Vector<Sum, WIDTH> *)&slab.at[y + down][x + along];
            store_if(exists, to, results(shape, sums, READS_C && exists ? *to : Elements{}));
        }
}
