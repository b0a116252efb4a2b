"""Random products of each class that lib/preload/choice.c tells apart, timed one by one."""

from __future__ import annotations

import functools
import math
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

# A type, the number of elements that divides the sides, and the range of log10 of twice
# the multiplications.
CLASSES = {
    "f32": (torch.float32, 4, 9, 11),
    "odd f32": (torch.float32, 1, 9, 11),
    "f64": (torch.float64, 2, 10.3, 11.5),
    "odd f64": (torch.float64, 1, 10, 11.3),
    "c64": (torch.complex64, 1, 8.8, 10.5),
    "c128": (torch.complex128, 1, 9.7, 10.8),
    "odd tf32": (torch.float32, 1, 9.4, 11.3),
    "odd bf16": (torch.bfloat16, 1, 9.3, 11.3),
    "even bf16": (torch.bfloat16, 2, 9.6, 11.5),
    "fourfold bf16": (torch.bfloat16, 4, 9.6, 11.5),
    "i8": (torch.int8, 64, 9.4, 11.3),
    "tiny f32": (torch.float32, 1, 6.9, 8.8),
    "tiny bf16": (torch.bfloat16, 1, 6.9, 8.8),
    "tiny f64": (torch.float64, 1, 6.9, 8.8),
}
ELEMENT_LIMIT = 1 << 26
# The GPU waits this long, so that the host's time is not counted.
HEAD_START_CLOCKS = 600_000


def classes() -> list[str]:
    return list(CLASSES)


@functools.cache
def numbers_of(dtype: Any) -> Any:
    drawn = dtype if dtype != torch.int8 else torch.float32
    return (torch.randn(2, ELEMENT_LIMIT, device="cuda", dtype=drawn) * 20).to(dtype)


def shape_of(name: str, seed: int) -> list[int]:
    """The batch, M, N, K, and whether A and B are transposed."""
    _, unit, least, most = CLASSES[name]
    numbers = random.Random(f"{name} {seed}")
    while True:
        m, n, k = (unit * round(2 ** numbers.uniform(6, 14) / unit) for _ in range(3))
        batch = 1
        if "tiny" in name:
            batch = round(2 ** numbers.uniform(16, 18))
            m, n, k = (numbers.randint(2, 16) for _ in range(3))
        fits = batch * max(m * n, m * k, n * k) <= ELEMENT_LIMIT
        if fits and least < math.log10(2 * batch * m * n * k) < most:
            turns_a = name != "i8" and numbers.random() < 0.3
            return [batch, m, n, k, int(turns_a), numbers.randrange(2)]


def product(name: str, seed: int) -> Callable[[], object]:
    batch, m, n, k, turns_a, turns_b = shape_of(name, seed)
    a, b = numbers_of(CLASSES[name][0])
    a, b = a[: batch * m * k], b[: batch * k * n]
    a = a.view(batch, k, m).mT if turns_a else a.view(batch, m, k)
    b = b.view(batch, n, k).mT if turns_b else b.view(batch, k, n)
    if batch > 1:
        return functools.partial(torch.bmm, a, b)
    return functools.partial(torch._int_mm if name == "i8" else torch.mm, a[0], b[0])


def runs(multiply: Callable[[], object]) -> bool:
    """cuBLASLt refuses some products of i8."""
    try:
        multiply()
    except RuntimeError as error:
        if "CUBLAS_STATUS_NOT_SUPPORTED" not in str(error):
            raise
        return False
    return True


def prepare(name: str, count: int) -> None:
    """Runs each once, several at a time, so that their kernels compile together."""
    torch.backends.cuda.matmul.allow_tf32 = "tf32" in name
    products = [product(name, seed) for seed in range(count)]
    with ThreadPoolExecutor(initializer=torch.cuda.synchronize) as pool:
        list(pool.map(runs, products))
    torch.backends.cuda.matmul.allow_tf32 = False


def timings(name: str, count: int) -> list[list[float]]:
    """Each product's shape, and then its seconds, which are infinite if it is refused."""
    torch.backends.cuda.matmul.allow_tf32 = "tf32" in name
    rows, repeats = [], 3
    for seed in range(count):
        multiply = product(name, seed)
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        if not runs(multiply):
            rows.append([*shape_of(name, seed), math.inf])
            continue
        torch.cuda._sleep(HEAD_START_CLOCKS)
        start.record()
        for _ in range(repeats):
            multiply()
        end.record()
        end.synchronize()
        rows.append([*shape_of(name, seed), start.elapsed_time(end) / 1e3 / repeats])
    torch.backends.cuda.matmul.allow_tf32 = False
    return rows
