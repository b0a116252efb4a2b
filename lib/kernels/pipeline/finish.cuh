// From the sums in a block's registers to C: joining the slices of K, and coalesced stores.
#pragma once

#include "lib/kernels/mma_ptx.cuh"
#include "lib/kernels/pipeline/layout.h"
#include "lib/kernels/pipeline/reader.cuh"
#include "lib/kernels/split/pairs.cuh"

// Scaling the sums before any 16-byte store lets the compiler keep the running sums in whichever
// registers avoid bank conflicts.
template <int FOURS> DEVICE void scale_sums(Sum (&sums)[FOURS][4], PartOf<Sum> factor) {
#pragma unroll
    for (int i = 0; i < 4 * FOURS; i++)
        sums[i / 4][i % 4] *= factor;
}

// Leaves `shape` with an alpha of 1. That is the usual one, and is skipped, since arithmetic in f64
// waits behind other warps' products.
template <class T, int FOURS> DEVICE void apply_c128_alpha(T (&sums)[FOURS][4], Shape &shape) {
    if (shape.alpha.as_f64 != 1 || shape.alpha_imag.as_f64 != 0)
#pragma unroll
        for (int i = 0; i < 4 * FOURS; i++)
            sums[i / 4][i % 4] = times_scalar(sums[i / 4][i % 4], shape.alpha, shape.alpha_imag);
    shape.alpha.as_f64 = 1;
    shape.alpha_imag.as_f64 = 0;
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
        sum(i) = {};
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

// A warp's part of C. Each lane takes pieces of WIDTH elements from each slab.
class WarpResults {
    static constexpr int WIDTH = MIN(C_ALIGNMENT / sizeof(Out), 16 / sizeof(Sum));
    static constexpr int ACROSS = common_divisor(WARP_N / WIDTH, WARP_SIZE),
                         DOWN = WARP_SIZE / ACROSS;
    static constexpr int PER_ROW = WARP_N / (ACROSS * WIDTH), PIECES = SLAB_ROWS / DOWN * PER_ROW;
    using Elements = Vector<Out, WIDTH>;

    const Shape &shape;
    const int y = threadIdx.x % WARP_SIZE / ACROSS, x = threadIdx.x % ACROSS * WIDTH;
    Out *first;                        // of this lane's elements
    const int rows_left, columns_left; // from there
    Elements bias[PER_ROW] = {};

    // Calls visit(piece, down, along, address, exists) for each of the lane's pieces of a slab.
    template <class Visit> DEVICE void for_each_piece(int slab, Visit visit) const {
#pragma unroll
        for (int piece = 0; piece < PIECES; piece++) {
            const int down = piece / PER_ROW * DOWN, along = piece % PER_ROW * ACROSS * WIDTH;
            const int row = slab * SLAB_ROWS + down;
            visit(piece, down, along, (Elements *)(first + index_of(shape.c, 0, row, along)),
                  row < rows_left && along < columns_left);
        }
    }

  public:
    DEVICE WarpResults(Out *c, const Shape &shape, int64_t item, int top, int left)
        : shape(shape), first(c + index_of(shape.c, item, top + y, left + x)),
          rows_left(shape.m - top - y), columns_left(shape.n - left - x) {
#pragma unroll
        for (int i = 0; HAS_BIAS && i < PER_ROW * WIDTH; i++)
            bias[i / WIDTH].at[i % WIDTH] =
                bias_of(shape, MIN(left + x + i / WIDTH * ACROSS * WIDTH + i % WIDTH, shape.n - 1));
    }

    // All of a slab's old C is requested before any of it is stored, or each load would wait for
    // the store before it. is_wanted(row, column) picks the pieces to store, within the warp's
    // part.
    template <class Wanted> DEVICE void store(const Slab &slab, int index, Wanted is_wanted) const {
        Elements old[PIECES] = {};
        if (READS_C)
            for_each_piece(index, [&](int piece, int, int, const Elements *at, bool exists) {
                old[piece] = exists ? *at : Elements{};
            });
        for_each_piece(index, [&](int piece, int down, int along, Elements *at, bool exists) {
            const auto sums = *(const Vector<Sum, WIDTH> *)&slab.at[y + down][x + along];
            store_if(exists && is_wanted(index * SLAB_ROWS + y + down, x + along), at,
                     SUMS_ARE_PAIRS ? pair_results(shape, sums, old[piece])
                                    : results(shape, sums, old[piece], bias[piece % PER_ROW]));
        });
    }
};
