"""PyTorch's grouped products, as a kernel to time beside ours.

    scripts/scoreboard.py --board workloads -g grouped --dry-run |
        gemmbench --cases - -k auto,scripts/torch_grouped.py:plain

On Hopper, PyTorch takes e4m3 only with `--scales row`, for which the function is `scaled`.
"""

import torch
from torch import Tensor


def plain(a: Tensor, b: Tensor, offs: Tensor) -> Tensor:
    return torch._grouped_mm(a, b, offs)


def scaled(a: Tensor, b: Tensor, offs: Tensor, scale_a: Tensor, scale_b: Tensor) -> Tensor:
    scales = scale_a.flatten(), scale_b.flatten(1)
    return torch._scaled_grouped_mm(a, b, *scales, offs, out_dtype=torch.bfloat16)
