// mma: `warp` with its multiply-adds handed to the tensor cores. One mma.sync has a whole warp
// multiply 16 rows of A by 8 columns of B over 32 bytes of K (8 elements of f64 or c128), and the
// tiles come by cp.async and ldmatrix, in their own type.
//
// A warp takes WARP_M x WARP_N, both multiples of 16. Macros: those of pipeline.cuh;
// PADDED, whether lines may end inside a 16-byte piece, though they start on one;
// A_STARTS_MISALIGNED and B_STARTS_MISALIGNED, whether an operand's first element may lie inside a
// 16-byte chunk.
#include "lib/kernels/complex_mma.cuh"
#include "lib/kernels/pipeline/scales.cuh"
#include "lib/kernels/pipeline/tensor_feed.cuh"

struct TensorCore {
    static constexpr int STEPS = TILE_K / STEP_K, DOWN = WARP_M / 16, ACROSS = WARP_N / 8;
    static constexpr bool REFILLS_AT_ONCE =
        true; // turns are short, and every tile in flight counts
    template <bool IS_A> using Feed = TensorFeed<IS_A>;

    Sum sums[DOWN * ACROSS][4] = {};
    Sum recent[SCALING == SCALING_BLOCK ? DOWN * ACROSS : 1][4] = {}; // not yet scaled

    // Where sum n of a lane's four lies: its row among 16, and its column if they are the j-th
    // across.
    static DEVICE int row_of(int n) {
        return Feed<true>::position_in_16(n / 2, threadIdx.x % WARP_SIZE / 4);
    }
    static DEVICE int column_of(int j, int n) {
        return j / 2 * 16 + Feed<false>::position_in_16(j % 2, threadIdx.x % 4 * 2 + n % 2);
    }

    static DEVICE void multiply_16x8(Sum (&four)[4], const Word (&a)[4],
                                     const Feed<false>::Fragment &b, int j) {
        const auto of_a = [&](int i) { return conjugate_if<A_CONJUGATED>(a[i]); };
        const auto of_b = [&](int i) {
            return conjugate_if<B_CONJUGATED>(b[j / 2][j % 2 * 2 + i]);
        };
        const Word left[] = {of_a(0), of_a(1), of_a(2), of_a(3)}, right[] = {of_b(0), of_b(1)};
        mma_16x8<In>(four, left, right);
    }

    DEVICE void multiply(const Feed<true>::Fragment &a, const Feed<false>::Fragment &b) {
#pragma unroll
        for (int j = 0; j < ACROSS; j++)
#pragma unroll
            for (int down = 0; down < DOWN; down++) {
                const int i = j % 2 ? DOWN - 1 - down : down; // back and forth, as in `warp`
                multiply_16x8((SCALING == SCALING_BLOCK ? recent : sums)[i * ACROSS + j], a[i], b,
                              j);
            }
    }

    DEVICE void settle(const Gemm &, Share) {}

    using Scales = LaneScales<TensorCore>;

    template <class Scales> DEVICE void apply(const Scales &scales) {
#pragma unroll
        for (int i = 0; i < 4 * DOWN * ACROSS; i++) {
            Sum &sum = sums[i / 4][i % 4];
            if constexpr (SCALING == SCALING_BLOCK) {
                sum += recent[i / 4][i % 4] * scales.of(i / 4, i % 4);
                recent[i / 4][i % 4] = {};
            } else {
                sum *= scales.of(i / 4, i % 4);
            }
        }
    }

    DEVICE bool conclude(const Guard &, Corner) {
        return true;
    }

    DEVICE void write_slab(Slab &slab, int index) const {
#pragma unroll
        for (int j = 0; j < ACROSS; j++)
#pragma unroll
            for (int n = 0; n < 4; n++)
                slab.at[row_of(n)][column_of(j, n)] = sums[index * ACROSS + j][n];
    }
};

#ifdef RUNG_MMA
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    mma(const __grid_constant__ PipelineParameters parameters) {
    run_gated<TensorCore>(parameters);
}
#endif
