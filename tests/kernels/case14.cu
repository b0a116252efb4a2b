#include <iostream>
#include <vector>

__global__ void multiply(const int *first, const int *second, int *prod, int height, int shared,
                         int width) {
    int i = blockIdx.y * blockDim.y + threadIdx.y;
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= height || j >= width)
        return;
    for (int t = 0; t < shared; t++)
        prod[i * width + j] += first[i * shared + t] * second[t * width + j];
}

int main() {
    const int height = 96, shared = 64, width = 80;
    std::vector<int> a(height * shared), b(shared * width), c(height * width);
    for (size_t n = 0; n < a.size(); n++)
        a[n] = n % 7;
    for (size_t n = 0; n < b.size(); n++)
        b[n] = n % 11;

    int *ga, *gb, *gc;
    cudaMalloc(&ga, a.size() * sizeof(int));
    cudaMalloc(&gb, b.size() * sizeof(int));
    cudaMalloc(&gc, c.size() * sizeof(int));
    cudaMemcpy(ga, a.data(), a.size() * sizeof(int), cudaMemcpyHostToDevice);
    cudaMemcpy(gb, b.data(), b.size() * sizeof(int), cudaMemcpyHostToDevice);

    dim3 threads(16, 16);
    dim3 blocks(width / 16, height / 16);
    multiply<<<blocks, threads>>>(ga, gb, gc, height, shared, width);
    cudaMemcpy(c.data(), gc, c.size() * sizeof(int), cudaMemcpyDeviceToHost);

    std::cout << "corners: " << c.front() << " " << c.back() << std::endl;
    cudaFree(ga);
    cudaFree(gb);
    cudaFree(gc);
    return 0;
}
