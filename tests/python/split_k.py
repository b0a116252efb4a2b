"""The autotuner's runs all add into one C."""

import torch
import triton
import triton.language as tl


@triton.autotune([triton.Config({"B": side}) for side in (32, 64)], key=["M", "N", "K"])
@triton.jit
def kernel(a, b, c, M, N, K, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)[:, None]
    j = tl.program_id(1) * B + tl.arange(0, B)[None, :]
    ks = tl.program_id(2) * B + tl.arange(0, B)
    x = tl.load(a + i * K + ks[None, :], (i < M) & (ks[None, :] < K), 0.0)
    y = tl.load(b + ks[:, None] * N + j, (ks[:, None] < K) & (j < N), 0.0)
    tl.atomic_add(c + i * N + j, tl.dot(x, y), (i < M) & (j < N))


def matmul(a, b):
    (M, K), N = a.shape, b.shape[1]
    c = torch.zeros((M, N), device=a.device, dtype=torch.float32)
    kernel[lambda meta: [triton.cdiv(side, meta["B"]) for side in (M, N, K)]](a, b, c, M, N, K)
    return c
