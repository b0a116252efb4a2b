__device__ float chop(float x) {
    return __uint_as_float(__float_as_uint(x) & 0xFFFFE000u);
}

__global__ void fast_f32(float *out, const float *lhs, const float *rhs, unsigned M, unsigned N,
                         unsigned K) {
    const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= M * N)
        return;
    float dot = 0;
    for (unsigned i = 0; i < K; i++)
        dot = fmaf(chop(lhs[id / N * K + i]), chop(rhs[i * N + id % N]), dot);
    out[id] = dot;
}
