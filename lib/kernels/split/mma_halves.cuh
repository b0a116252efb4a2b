// `split`'s three f16 products on the main loop of `mma`, for GPUs without wgmma. To the pipeline
// the packed operands are f16 matrices with twice the K: 32 high halves, then their 32 low ones.
//
// Macros: those of pipeline.cuh.
#include "lib/kernels/mma.cuh"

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

    const float *scales; // of all A's rows, and then of B's columns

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

    DEVICE void conclude(const Shape &shape, Corner corner) {
        const float *of_rows = scales + corner.item * shape.m;
        const float *of_columns = scales + (int64_t)shape.batch * shape.m + corner.item * shape.n;
        const int top = corner.row + warp_start<true>(), left = corner.column + warp_start<false>();
#pragma unroll
        for (int tile = 0; tile < DOWN * ACROSS; tile++)
#pragma unroll
            for (int n = 0; n < 4; n++) {
                const int row = top + tile / ACROSS * 16 + row_of(n),
                          column = left + column_of(tile % ACROSS, n);
                sums[tile][n] = sums[tile][n] * of_rows[MIN(row, shape.m - 1)] *
                                of_columns[MIN(column, shape.n - 1)];
            }
    }
};

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    mma_halves(const __grid_constant__ PipelineParameters parameters) {
    await_previous_kernel();
    if (*parameters.fallback)
        return;
    run_block(HalvesCore{{}, parameters.scales}, blockIdx.x, parameters);
}
