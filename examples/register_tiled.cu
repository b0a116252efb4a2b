// C = A B in f32, as a template to tune: docs/tuning.md. A block computes BM x BN elements of C in
// steps of BK along K, and each thread keeps TM x TN of them in registers. The tile must divide the
// problem.
template <int BM, int BN, int BK, int TM, int TN>
__global__ void __launch_bounds__(BM / TM * (BN / TN))
    sgemm(int M, int N, int K, const float *A, const float *B, float *C) {
    static_assert(BK % 4 == 0 && TM % 4 == 0 && TN % 4 == 0, "elements move four at a time");
    static_assert(BM % TM == 0 && BN % TN == 0, "the threads must cover the tile");
    constexpr int DOWN = BM / TM, ACROSS = BN / TN;
    // A's tile is transposed, so that a thread reads neighbouring elements of both.
    __shared__ __align__(16) float a_tile[BK][BM + 4], b_tile[BK][BN];

    // A thread's rows and columns come in fours, which interleave with those of its neighbours.
    const int first_row = threadIdx.x / ACROSS * 4, first_column = threadIdx.x % ACROSS * 4;
    const auto row = [&](int i) { return first_row + i / 4 * 4 * DOWN + i % 4; };
    const auto column = [&](int j) { return first_column + j / 4 * 4 * ACROSS + j % 4; };
    A += (size_t)blockIdx.y * BM * K;
    B += blockIdx.x * BN;
    C += (size_t)blockIdx.y * BM * N + blockIdx.x * BN;

    float sums[TM][TN] = {};
    for (int step = 0; step < K; step += BK) {
        for (int i = 4 * threadIdx.x; i < BM * BK; i += 4 * DOWN * ACROSS) {
            const int m = i / BK, k = i % BK;
            const float4 four = *(const float4 *)&A[(size_t)m * K + step + k];
            a_tile[k][m] = four.x;
            a_tile[k + 1][m] = four.y;
            a_tile[k + 2][m] = four.z;
            a_tile[k + 3][m] = four.w;
        }
        for (int i = 4 * threadIdx.x; i < BK * BN; i += 4 * DOWN * ACROSS)
            *(float4 *)&b_tile[i / BN][i % BN] =
                *(const float4 *)&B[(size_t)(step + i / BN) * N + i % BN];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < BK; k++)
#pragma unroll
            for (int i = 0; i < TM; i++)
#pragma unroll
                for (int j = 0; j < TN; j++)
                    sums[i][j] += a_tile[k][row(i)] * b_tile[k][column(j)];
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < TM; i++)
#pragma unroll
        for (int j = 0; j < TN; j += 4)
            *(float4 *)&C[(size_t)row(i) * N + column(j)] = {sums[i][j], sums[i][j + 1],
                                                             sums[i][j + 2], sums[i][j + 3]};
}
