// `split`'s three f16 products on the main loop of `mma`, for GPUs without wgmma. To the pipeline
// the packed operands are f16 matrices with twice the K: 32 high halves, then their 32 low ones.
//
// Macros: those of pipeline.cuh.
#include "lib/kernels/mma.cuh"
#include "lib/kernels/split/certify.cuh"

template <bool IS_A> struct HalvesFeed : TensorFeed<IS_A> {
    using Plain = TensorFeed<IS_A>;
    using Plain::Plain;
    struct Fragment {
        typename Plain::Fragment high, low;
    };

    DEVICE void read(typename Plain::Buffers &buffers, int stage, int step,
                     Fragment &fragment) const {
        const int high = step / 2 * 4 + step % 2;
        Plain::read(buffers, stage, high, fragment.high);
        Plain::read(buffers, stage, high + 2, fragment.low);
    }
};

struct HalvesCore : TensorCore {
    static constexpr int STEPS = TensorCore::STEPS / 2;
    template <bool IS_A> using Feed = HalvesFeed<IS_A>;

    // The tensor cores truncate. So the small products come first, and the long sum is kept apart.
    DEVICE void multiply(const Feed<true>::Fragment &a, const Feed<false>::Fragment &b) {
#pragma unroll
        for (int j = 0; j < ACROSS; j++)
#pragma unroll
            for (int i = 0; i < DOWN; i++) {
                float product[4] = {};
                multiply_16x8(product, a.low[i], b.high, j);
                multiply_16x8(product, a.high[i], b.low, j);
                multiply_16x8(product, a.high[i], b.high, j);
#pragma unroll
                for (int n = 0; n < 4; n++)
                    sums[i * ACROSS + j][n] += product[n];
            }
    }

    DEVICE bool conclude(const Guard &guard, Corner corner) {
        const int top = corner.row + warp_start<true>(), left = corner.column + warp_start<false>();
        const bool certified = unscale_and_certify<2 * ACROSS, 4 * DOWN * ACROSS>(
            guard, corner.item, [&](int i) -> float & { return sums[i / 4][i % 4]; },
            [&](int i) {
                return Element{top + i / 4 / ACROSS * 16 + row_of(i % 4),
                               left + column_of(i / 4 % ACROSS, i % 4)};
            });
        mark_cells<float, WARP_M, WARP_N>(guard, corner.item, top, left, !certified);
        return certified;
    }
};

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    mma_halves(const __grid_constant__ PipelineParameters parameters) {
    await_previous_kernel();
    if (parameters.guard.state->falls_back)
        return;
    run_block(HalvesCore(), blockIdx.x, parameters);
}
