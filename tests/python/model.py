"""As KernelBench has it. A is given as K x M, and the kernel goes on the default stream."""

import cupy as cp
import torch

kernel = cp.RawKernel(
    r"""
extern "C" __global__ void product(const float *a, const float *b, float *c, int m, int n, int k) {
    int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
    if (row >= m || column >= n) return;
    float sum = 0;
    for (int i = 0; i < k; i++) sum += a[i * m + row] * b[i * n + column];
    c[row * n + column] = sum;
}""",
    "product",
)


class Model(torch.nn.Module):
    def forward(self, A, B):
        return torch.matmul(A.T, B)


class ModelNew(torch.nn.Module):
    def forward(self, A, B):
        (k, m), n = A.shape, B.shape[1]
        C = torch.zeros(m, n, device=A.device)
        arguments = (A.data_ptr(), B.data_ptr(), C.data_ptr(), *map(cp.int32, (m, n, k)))
        kernel(((n + 15) // 16, (m + 15) // 16), (16, 16), arguments, stream=cp.cuda.Stream.null)
        return C


M, K, N = 512, 512, 384


def get_inputs():
    return [torch.randn(K, M), torch.randn(K, N)]


def get_init_inputs():
    return []
