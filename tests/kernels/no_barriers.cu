// Two warps share each tile, and nothing orders them.
__global__ void unordered(const int *l, const int *r, int *out, int side) {
    __shared__ volatile int lt[8][8], rt[8][8];
    const int i = threadIdx.y, j = threadIdx.x;
    l += (blockIdx.y * 8 + i) * side + j;
    r += i * side + blockIdx.x * 8 + j;
    int entry = 0;
    for (int done = 0; done < side; done += 8) {
        lt[i][j] = l[done];
        rt[i][j] = r[done * side];
        for (int q = 0; q < 8; q++)
            entry += lt[i][q] * rt[q][j];
    }
    out[(blockIdx.y * 8 + i) * side + blockIdx.x * 8 + j] = entry;
}
