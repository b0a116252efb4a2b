constexpr int D = 64;

__global__ void fold(const unsigned char *pairs, unsigned char *folded) {
    const unsigned char *a = pairs + blockIdx.x * 2 * D * D, *b = a + D * D;
    for (int cell = threadIdx.x; cell < D * D; cell += blockDim.x) {
        unsigned s = 0;
        for (int i = 0; i < D; i++)
            s += a[cell / D * D + i] * b[i * D + cell % D];
        folded[blockIdx.x * D * D + cell] = s + (s >> 8);
    }
}
