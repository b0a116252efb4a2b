#include <cooperative_groups.h>

__global__ void imm(const int *A, const int *B, int *C, int M, int N, int K) {
    auto block = cooperative_groups::this_thread_block();
    __shared__ int u[16][17], v[16][17];
    const dim3 t = block.thread_index();
    const int r = blockIdx.y * 16 + t.y, c = blockIdx.x * 16 + t.x;
    int s = 0;
    for (int o = 0; o < K; o += 16) {
        u[t.y][t.x] = A[r * K + o + t.x];
        v[t.y][t.x] = B[(o + t.y) * N + c];
        block.sync();
        for (int e = 0; e < 16; e++)
            s += u[t.y][e] * v[e][t.x];
        block.sync();
    }
    if (r < M)
        C[r * N + c] = s;
}
