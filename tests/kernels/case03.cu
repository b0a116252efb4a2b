const int SPAN = 16;

// Each block adds up the outer products that make one SPAN x SPAN piece.
__global__ void rankOneUpdates(const int *left, const int *right, int *dest, int leftRows,
                               int leftCols, int rightCols) {
    __shared__ int column[SPAN];
    __shared__ int line[SPAN];

    const int top = blockIdx.y * SPAN, start = blockIdx.x * SPAN;
    const int x = threadIdx.x, y = threadIdx.y;

    int mine = 0;
    for (int v = 0; v < leftCols; v++) {
        if (y == 0)
            column[x] = top + x < leftRows ? left[(top + x) * leftCols + v] : 0;
        if (y == 1)
            line[x] = start + x < rightCols ? right[v * rightCols + start + x] : 0;
        __syncthreads();
        mine += column[y] * line[x];
        __syncthreads();
    }
    if (top + y < leftRows && start + x < rightCols)
        dest[(top + y) * rightCols + start + x] = mine;
}
