#include <vector>

#define AT(base, pitch, row, col) ((float *)((char *)(base) + (row) * (pitch)))[col]

__global__ void multiply(float *a, size_t pa, float *b, size_t pb, float *c, size_t pc, int n) {
    int row = blockIdx.x, col = threadIdx.x;
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += AT(a, pa, row, i) * AT(b, pb, i, col);
    AT(c, pc, row, col) = sum;
}

int main() {
    const int n = 60;
    const size_t width = n * sizeof(float);
    std::vector<float> a(4 * n * n, 1), b(4 * n * n, 2), c(4 * n * n);
    float *da, *db, *dc;
    size_t pa, pb, pc;
    cudaMallocPitch(&da, &pa, width, n);
    cudaMallocPitch(&db, &pb, width, n);
    cudaMallocPitch(&dc, &pc, width, n);
    cudaMemcpy2D(da, pa, a.data(), width, width, n, cudaMemcpyHostToDevice);
    cudaMemcpy2D(db, pb, b.data(), width, width, n, cudaMemcpyHostToDevice);
    multiply<<<n, n>>>(da, pa, db, pb, dc, pc, n);
    cudaMemcpy2D(c.data(), width, dc, pc, width, n, cudaMemcpyDeviceToHost);
}
