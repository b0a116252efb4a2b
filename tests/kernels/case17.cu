#include <cstdint>

constexpr int kSide = 256;
constexpr int kCut = 32;

// blockIdx.x selects the pair of matrices to multiply.
__global__ void batchMulU8(const uint8_t *inA, const uint8_t *inB, int32_t *outC) {
    __shared__ uint8_t pieceA[kCut][kCut];
    __shared__ uint8_t pieceB[kCut][kCut];

    inA += (size_t)blockIdx.x * kSide * kSide;
    inB += (size_t)blockIdx.x * kSide * kSide;
    outC += (size_t)blockIdx.x * kSide * kSide;
    const int x = threadIdx.x, y = threadIdx.y;

    for (int r = y; r < kSide; r += kCut) {
        for (int c = x; c < kSide; c += kCut) {
            int32_t dot = 0;
            for (int at = 0; at < kSide; at += kCut) {
                pieceA[y][x] = inA[r * kSide + at + x];
                pieceB[y][x] = inB[(at + y) * kSide + c];
                __syncthreads();
                for (int n = 0; n < kCut; ++n)
                    dot += pieceA[y][n] * pieceB[n][x];
                __syncthreads();
            }
            outC[r * kSide + c] = dot;
        }
    }
}
