// `mma` for c128 by the 3M method. It multiplies the real parts, the imaginary parts, and the sums
// of both: three real products in place of four.
//
// Macros: those of mma.cuh.
#include "lib/kernels/mma.cuh"

#if __CUDA_ARCH__ >= 900 && CUDA_RELEASE < 1202
#error "this kernel crashes the compiler of CUDA 12.1, and needs 12.2 or later"
#endif

// Rare enough to be slow.
__device__ __noinline__ double plain_imaginary_part(const Gemm &gemm, Share share, int row,
                                                    int column) {
    const int64_t item = share.corner.item;
    return row < gemm.shape.m && column < gemm.shape.n
               ? dot_product(gemm, item, item, row, column, share.first_k, share.end_k).im
               : 0;
}

struct ThreeProductCore : TensorCore {
    double products[3][DOWN * ACROSS][4] = {};

    template <bool CONJUGATED> static DEVICE double factor(c128 stored, int product) {
        const c128 x = conjugate_if<CONJUGATED>(stored);
        return product == 0 ? x.re : product == 1 ? x.im : x.re + x.im;
    }

    DEVICE void multiply(const Feed<true>::Fragment &a, const Feed<false>::Fragment &b) {
#pragma unroll
        for (int i = 0; i < DOWN; i++)
#pragma unroll
            for (int product = 0; product < 3; product++)
#pragma unroll
                for (int j = 0; j < ACROSS; j++) {
                    const auto of_a = [&](int word) {
                        return factor<A_CONJUGATED>(a[i][word], product);
                    };
                    const auto of_b = [&](int word) {
                        return factor<B_CONJUGATED>(b[j / 2][j % 2 * 2 + word], product);
                    };
                    mma_16x8<f64>(products[product][i * ACROSS + j],
                                  {of_a(0), of_a(1), of_a(2), of_a(3)}, {of_b(0), of_b(1)});
                }
    }

    // The sum of an element's parts may overflow where nothing in a plain product would.
    DEVICE void settle(const Gemm &gemm, Share share) {
        const int top = share.corner.row + warp_start<true>(),
                  left = share.corner.column + warp_start<false>();
        const auto overflows = [](c128 sum) { return isfinite(sum.re) && !isfinite(sum.im); };
        // In integers, since a test in f64 would wait behind other warps' products.
        constexpr int EXPONENT_BITS = 0x7FF00000;
        int top_exponent = 0;
#pragma unroll
        for (int i = 0; i < 4 * DOWN * ACROSS; i++) {
            const double reals = products[0][i / 4][i % 4], imaginaries = products[1][i / 4][i % 4];
            sums[i / 4][i % 4] = {reals - imaginaries,
                                  products[2][i / 4][i % 4] - (reals + imaginaries)};
            top_exponent = MAX(top_exponent, __double2hiint(sums[i / 4][i % 4].im) & EXPONENT_BITS);
        }
        if (top_exponent == EXPONENT_BITS)
#pragma unroll
            for (int i = 0; i < 4 * DOWN * ACROSS; i++)
                if (overflows(sums[i / 4][i % 4]))
                    sums[i / 4][i % 4].im =
                        plain_imaginary_part(gemm, share, top + i / 4 / ACROSS * 16 + row_of(i % 4),
                                             left + column_of(i / 4 % ACROSS, i % 4));
    }
};

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    mma(const __grid_constant__ PipelineParameters parameters) {
    run_gated<ThreeProductCore>(parameters);
}
