"""Seeded random calls of mm, bmm, addmm and linear on views, checked in every element."""

from __future__ import annotations

import math
import random
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

TYPES = [torch.float32] * 5 + [torch.bfloat16] * 2 + [torch.float16, torch.float64]
PLACES = ["default stream", "stream", "stream", "graph"]


def view(numbers: random.Random, dtype: Any, *shape: int) -> Any:
    """Normal numbers: dense or a slice, by rows or by columns, and at times shared by a batch."""
    *batch, rows, columns = shape
    is_transposed = numbers.random() < 0.5
    if is_transposed:
        rows, columns = columns, rows
    before, after = numbers.choice([(0, 0), (0, 0), (8, 8), (1, 2), (0, 1)])
    items = [1] if batch and numbers.random() < 0.2 else batch
    whole = torch.randn(*items, rows + after, before + columns + after, device="cuda", dtype=dtype)
    part = whole[..., :rows, before : before + columns].expand(*batch, rows, columns)
    return part.mT if is_transposed else part


def side(numbers: random.Random, is_large: bool) -> int:
    if is_large:
        unit = numbers.choice([1, 8, 8])
        return numbers.randint(900, 2200) // unit * unit
    return numbers.choice([0, 1, numbers.randint(2, 300), numbers.randint(2, 3000)])


def make_call(numbers: random.Random, dtype: Any) -> tuple[str, Callable[..., Any], list[Any]]:
    """Its name, a function that is linear in each operand with no negative factor, and those."""
    name = numbers.choice(["mm", "bmm", "addmm", "linear"])
    is_large = numbers.random() < 0.7
    m, n, k = (side(numbers, is_large) for _ in range(3))
    if name == "bmm":
        batch = numbers.choice([0, 1, 2, 3, 5])
        factors = [view(numbers, dtype, batch, m, k), view(numbers, dtype, batch, k, n)]
        return name, torch.bmm, factors
    a, b = view(numbers, dtype, m, k), view(numbers, dtype, k, n)
    if name == "mm":
        return name, torch.mm, [a, b]
    bias = torch.randn(n, device="cuda", dtype=dtype)
    if name == "linear":
        return name, torch.nn.functional.linear, [a, b.T, bias]
    alpha, beta = numbers.choice([(1, 1), (0.5, 2), (3, 0)])
    addend = view(numbers, dtype, m, n) if numbers.random() < 0.7 else bias
    return name, lambda *all: torch.addmm(*all, alpha=alpha, beta=beta), [addend, a, b]


def run_in(place: str, call: Callable[[], Any]) -> Any:
    if place == "default stream":
        return call()
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        if place == "stream":
            result = call()
        else:
            graph = torch.cuda.CUDAGraph()
            graph.capture_begin()
            result = call()
            graph.capture_end()
            for _ in range(2):
                result.fill_(math.nan)
                graph.replay()
    stream.synchronize()
    return result


def prepare(first: int, count: int) -> None:
    """Runs each call once, many at a time, so that their kernels compile together."""

    def run(seed: int) -> None:
        numbers = random.Random(seed)
        _, function, operands = make_call(numbers, numbers.choice(TYPES))
        function(*operands)

    with ThreadPoolExecutor(initializer=torch.cuda.synchronize) as pool:
        list(pool.map(run, range(first, first + count)))


def check(seed: int) -> tuple[str, float, int]:
    """A description, the worst error as a share of its bound, and a checksum of the bits."""
    numbers = random.Random(seed)
    torch.manual_seed(seed)
    dtype = numbers.choice(TYPES)
    name, function, operands = make_call(numbers, dtype)
    place = numbers.choice(PLACES)
    result = run_in(place, lambda: function(*operands))
    description = f"{seed}: {name} of {[list(x.shape) for x in operands]}, {dtype}, {place}"
    if not result.numel():
        return description, 0, 0
    exact = function(*(x.double() for x in operands))
    magnitude = function(*(x.double().abs() for x in operands))
    # The sums err by 2 sqrt(K) u S, as docs/checking.md derives. cuBLAS may round C twice.
    k = operands[1 if name == "addmm" else 0].shape[-1]
    sum_roundoff = torch.finfo(torch.promote_types(dtype, torch.float32)).eps / 2
    addend = operands[0].double().abs() * 2 if name == "addmm" else 0
    bound = 2 * math.sqrt(k + 4) * sum_roundoff * magnitude
    bound += torch.finfo(dtype).eps * (exact.abs() + addend + torch.finfo(dtype).tiny)
    share = ((result.double() - exact).abs() / bound).nan_to_num(math.inf).max()
    words = result.contiguous().view(torch.int16).flatten().long()
    checksum = (words * torch.arange(1, len(words) + 1, device="cuda")).sum()
    return description, float(share), int(checksum)


def check_all(first: int, count: int) -> list[tuple[str, float, int]]:
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    warnings.filterwarnings("ignore", "The CUDA Graph is empty")
    # cuBLAS cannot start inside a capture.
    torch.nn.functional.linear(*torch.ones(2, 8, 8, device="cuda"), torch.ones(8, device="cuda"))
    torch.mm(*torch.ones(2, 8, 8, device="cuda"))
    return [check(seed) for seed in range(first, first + count)]
