template <int BM, int BK, int TM>
__global__ void __launch_bounds__(256)
    sgemm(int M, int N, int K, const float *A, const float *B, float *C) {
    __shared__ float As[BM * BK], Bs[BK * BM];
    const int tr = threadIdx.x / (BM / TM), tc = threadIdx.x % (BM / TM);
    A += blockIdx.y * BM * K;
    B += blockIdx.x * BM;
    float acc[TM][TM] = {};
    for (int k0 = 0; k0 < K; k0 += BK) {
        for (int i = threadIdx.x; i < BM * BK; i += blockDim.x) {
            As[i] = A[i / BK * K + k0 + i % BK];
            Bs[i] = B[(k0 + i / BM) * N + i % BM];
        }
        __syncthreads();
        for (int k = 0; k < BK; k++)
            for (int i = 0; i < TM * TM; i++)
                acc[i / TM][i % TM] +=
                    As[(tr * TM + i / TM) * BK + k] * Bs[k * BM + tc * TM + i % TM];
    }
    C += (blockIdx.y * BM + tr * TM) * N + blockIdx.x * BM + tc * TM;
    for (int i = 0; i < TM * TM; i++)
        C[i / TM * N + i % TM] = acc[i / TM][i % TM];
}

template __global__ void sgemm<64, 8, 4>(int, int, int, const float *, const float *, float *);
