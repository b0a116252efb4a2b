#include <stdint.h>

#define DIM 256
#define PATCH 32

// One block multiplies one pair of DIM x DIM byte matrices.
__global__ void byte_products(const uint8_t *as, const uint8_t *bs, uint32_t *cs) {
    __shared__ uint8_t left[PATCH][PATCH];
    __shared__ uint8_t right[PATCH][PATCH];

    const size_t item = (size_t)blockIdx.x * DIM * DIM;
    const int u = threadIdx.x, v = threadIdx.y;
    const int across = DIM / PATCH;

    for (int patch = 0; patch < across * across; patch++) {
        const int row = (patch / across) * PATCH + v;
        const int col = (patch % across) * PATCH + u;
        uint32_t total = 0;
        for (int step = 0; step < across; step++) {
            left[v][u] = as[item + row * DIM + step * PATCH + u];
            right[v][u] = bs[item + (step * PATCH + v) * DIM + col];
            __syncthreads();
            for (int e = 0; e < PATCH; e++)
                total += (uint32_t)left[v][e] * right[e][u];
        }
        cs[item + row * DIM + col] = total;
    }
}
