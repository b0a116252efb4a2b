// scale: what a product leaves in C when its sums are zero. It reads neither A nor B.
#include "lib/kernels/common.cuh"

extern "C" __global__ void scale(const __grid_constant__ Gemm gemm) {
    const Shape &shape = gemm.shape;
    const int64_t count = (int64_t)shape.batch * shape.m * shape.n;
    for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < count;
         i += (int64_t)gridDim.x * blockDim.x) {
        const int64_t line = i / shape.n;
        const int column = i % shape.n;
        store_result(shape, Sum{},
                     &gemm.c[index_of(shape.c, line / shape.m, line % shape.m, column)],
                     bias_of(shape, column));
    }
}
