#define SIDE 48

__device__ float left[SIDE][SIDE], result[SIDE][SIDE];
__constant__ float right[SIDE][SIDE];

__global__ void multiply() {
    int row = blockIdx.x, col = threadIdx.x;
    float sum = 0;
    for (int i = 0; i < SIDE; i++)
        sum += left[row][i] * right[i][col];
    result[row][col] = sum;
}

float host[SIDE][SIDE] = {{1, 2}, {3, 4}};

int main() {
    cudaMemcpyToSymbol(left, host, sizeof host);
    cudaMemcpyToSymbol(right, host, sizeof host);
    multiply<<<SIDE, SIDE>>>();
    cudaMemcpyFromSymbol(host, result, sizeof host);
}
