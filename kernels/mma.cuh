// mma: `warp` with its multiply-adds handed to the tensor cores. One mma.sync has a whole warp
// multiply 16 rows of A by 8 columns of B over 32 bytes of K (64 for f64), and the tiles come by
// cp.async and ldmatrix, in their own type.
//
// A warp takes WARP_M x WARP_N, both multiples of 16. Macros: those of pipeline.cuh.
#include "kernels/pipeline/tensor_feed.cuh"

struct TensorCore {
    static constexpr int STEPS = TILE_K / STEP_K, DOWN = WARP_M / 16, ACROSS = WARP_N / 8;
    template <bool IS_A> using Feed = TensorFeed<IS_A>;

    Sum sums[DOWN * ACROSS][4] = {};

    DEVICE void multiply(const Feed<true>::Fragment &a, const Feed<false>::Fragment &b) {
#pragma unroll
        for (int j = 0; j < ACROSS; j++)
#pragma unroll
            for (int down = 0; down < DOWN; down++) {
                const int i = j % 2 ? DOWN - 1 - down : down; // back and forth, as in `warp`
                mma_16x8<In>(sums[i * ACROSS + j], a[i],
                             {b[j / 2][j % 2 * 2], b[j / 2][j % 2 * 2 + 1]});
            }
    }

    DEVICE void write_slab(Slab &slab, int index) const {
        const int lane = threadIdx.x % WARP_SIZE;
#pragma unroll
        for (int j = 0; j < ACROSS; j++)
#pragma unroll
            for (int i = 0; i < 4; i++) {
                const int y = Feed<true>::position_in_16(i / 2, lane / 4);
                const int x = Feed<false>::position_in_16(j % 2, lane % 4 * 2 + i % 2);
                slab.at[y][j / 2 * 16 + x] = sums[index * ACROSS + j][i];
            }
    }
};

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    mma(const In *a, const In *b, Out *c, Shape shape, Slices slices, Sum *partials,
        unsigned *arrivals) {
    run_block<TensorCore>(blockIdx.x, a, b, c, shape, slices, partials, arrivals);
}
