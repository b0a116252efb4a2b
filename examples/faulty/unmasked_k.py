"""The loads are not masked along K, so the last step reads past each row of A and past B's end.

gemmbench -k examples/faulty/unmasked_k.py -s 250
"""

import torch
import triton
import triton.language as tl


@triton.jit
def product(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, M: tl.tensor, N: tl.tensor, K: tl.tensor,
    BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr,
) -> None:  # fmt: skip
    rows = tl.program_id(1) * BM + tl.arange(0, BM)[:, None]
    columns = tl.program_id(0) * BN + tl.arange(0, BN)[None, :]
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, K, BK):
        ks = start + tl.arange(0, BK)
        left = tl.load(a + rows * K + ks[None, :], rows < M, 0.0)
        right = tl.load(b + ks[:, None] * N + columns, columns < N, 0.0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * N + columns, total.to(tl.float16), (rows < M) & (columns < N))


def matmul(
    a: torch.Tensor, b: torch.Tensor, BM: int = 64, BN: int = 64, BK: int = 32, num_warps: int = 4
) -> torch.Tensor:
    assert a.dtype == b.dtype == torch.float16
    assert a.is_contiguous()
    assert b.is_contiguous()
    (M, K), N = a.shape, b.shape[1]
    c = a.new_empty((M, N))
    grid = (triton.cdiv(N, BN), triton.cdiv(M, BM))
    product[grid](a, b, c, M, N, K, BM, BN, BK, num_warps=num_warps)
    return c
