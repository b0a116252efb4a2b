const int M = 20, N = 28, K = 12;

__global__ void multiply(int **a, int **b, int **c) {
    int sum = 0;
    for (int i = 0; i < K; i++)
        sum += a[blockIdx.x][i] * b[i][threadIdx.x];
    c[blockIdx.x][threadIdx.x] = sum;
}

int values[N] = {1, 2, 3};

int **table(int **rows, int count, int length) {
    for (int i = 0; i < count; i++) {
        cudaMalloc(&rows[i], length * sizeof(int));
        cudaMemcpy(rows[i], values, length * sizeof(int), cudaMemcpyHostToDevice);
    }
    int **made;
    cudaMalloc(&made, count * sizeof(int *));
    cudaMemcpy(made, rows, count * sizeof(int *), cudaMemcpyHostToDevice);
    return made;
}

int main() {
    int *a[M], *b[K], *c[M];
    int **da = table(a, M, K), **db = table(b, K, N), **dc = table(c, M, N);
    multiply<<<M, N>>>(da, db, dc);
    for (int i = 0; i < M; i++)
        cudaMemcpy(values, c[i], N * sizeof(int), cudaMemcpyDeviceToHost);
}
