"""Whole programs. Each function builds one, with random weights, and gives its step."""

from __future__ import annotations

import functools
import random
import time
from collections.abc import Callable
from typing import Any

import torch

Step = Callable[[], object]
GPT2_TOKENS = (8, 1024)


@functools.cache
def model_of(name: str, **sizes: int) -> Any:
    import transformers

    kind = getattr(transformers, name)
    torch.manual_seed(0)
    with torch.device("cuda"):
        return kind(kind.config_class(**sizes))


def tokens_for(model: Any, shape: tuple[int, int]) -> Any:
    torch.manual_seed(1)
    return torch.randint(model.config.vocab_size, shape, device="cuda")


def training(
    model: Any, shape: tuple[int, int], autocast: bool = False, method: Any = torch.optim.AdamW
) -> Step:
    tokens = tokens_for(model, shape)
    optimizer = method(model.parameters(), lr=1e-4)

    def step() -> None:
        with torch.autocast("cuda", torch.bfloat16, enabled=autocast):
            loss = model(tokens, labels=tokens).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def gpt2() -> Step:
    return training(model_of("GPT2LMHeadModel"), GPT2_TOKENS)


def gpt2_sgd() -> Step:
    return training(model_of("GPT2LMHeadModel"), GPT2_TOKENS, method=torch.optim.SGD)


def gpt2_bf16() -> Step:
    return training(model_of("GPT2LMHeadModel"), GPT2_TOKENS, autocast=True)


def bert() -> Step:
    return training(model_of("BertForMaskedLM"), (32, 128))


def llama() -> Step:
    """Four layers of TinyLlama's size read a prompt."""
    model = model_of(
        "LlamaForCausalLM", hidden_size=2048, intermediate_size=5632, num_hidden_layers=4
    ).eval()
    tokens = tokens_for(model, (4, 512))
    return torch.no_grad()(lambda: model(tokens))  # type: ignore[no-any-return]


def cupy_nmf() -> Step:
    """Non-negative matrix factorisation, by multiplicative updates."""
    import cupy

    cupy.random.seed(0)
    data, w, h = (
        cupy.random.rand(*shape, dtype=cupy.float32)
        for shape in ((10000, 8000), (10000, 500), (500, 8000))
    )

    def step() -> None:
        for _ in range(5):
            h[...] *= (w.T @ data) / (w.T @ w @ h)
            w[...] *= (data @ h.T) / (w @ (h @ h.T))

    return step


def loop(dtype: Any, m: int, n: int, k: int, count: int, has_bias: bool = False) -> Step:
    x, weight, bias = (
        torch.randn(shape, device="cuda", dtype=dtype) for shape in ((m, k), (n, k), (n,))
    )

    def step() -> None:
        for _ in range(count):
            torch.nn.functional.linear(x, weight, bias if has_bias else None)

    return step


def new_shapes(dtype: Any) -> Step:
    """1,000 products whose shapes the process has never seen, each awaited."""
    longest = 2048
    numbers = random.Random(0)
    a, b = torch.randn(2, longest * longest, device="cuda", dtype=dtype)

    def step() -> None:
        for _ in range(1000):
            m, n, k = (numbers.randint(1, longest) for _ in range(3))
            torch.mm(a[: m * k].view(m, k), b[: k * n].view(k, n))
            torch.cuda.synchronize()

    return step


PROGRAMS: dict[str, Callable[[], Step]] = {
    "gpt2": gpt2,
    "gpt2-sgd": gpt2_sgd,
    "gpt2-bf16": gpt2_bf16,
    "bert": bert,
    "llama": llama,
    "cupy": cupy_nmf,
    "loop-64": lambda: loop(torch.float32, 64, 64, 64, 2000),
    "loop-64-bias": lambda: loop(torch.float32, 64, 64, 64, 2000, has_bias=True),
    "loop-1024": lambda: loop(torch.float32, 1024, 1024, 1024, 300),
    "bf16-512-bias": lambda: loop(torch.bfloat16, 512, 512, 512, 2000, has_bias=True),
    "bf16-4096": lambda: loop(torch.bfloat16, 4096, 4096, 4096, 100),
    "shapes-f32": lambda: new_shapes(torch.float32),
    "shapes-bf16": lambda: new_shapes(torch.bfloat16),
}


@functools.cache
def step_of(name: str) -> Step:
    return PROGRAMS[name]()


def build(name: str) -> None:
    step_of(name)


def seconds(name: str) -> float:
    """Of one step, by the wall clock."""
    step = step_of(name)
    torch.cuda.synchronize()
    start = time.perf_counter()
    step()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def release_memory() -> None:
    torch.cuda.empty_cache()


def gradient_errors() -> list[float]:
    """GPT-2's f32 gradients against f64: the relative error of all, and of the worst tensor."""
    model = model_of.__wrapped__("GPT2LMHeadModel").eval()  # no dropout
    tokens = tokens_for(model, GPT2_TOKENS)

    def gradients(batches: Any) -> list[Any]:
        for batch in batches:
            # The model's own loss would round the logits to f32.
            logits = model(batch).logits[:, :-1].flatten(0, 1)
            loss = torch.nn.functional.cross_entropy(logits, batch[:, 1:].flatten())
            (loss / len(batches)).backward()
        result = [parameter.grad.double() for parameter in model.parameters()]
        model.zero_grad()
        return result

    single = gradients([tokens])
    model.double()
    double = gradients(tokens.split(1))  # to save memory
    errors = torch.stack([(ours - true).norm() for ours, true in zip(single, double)])
    norms = torch.stack([true.norm() for true in double])
    return [float(errors.norm() / norms.norm()), float((errors / norms).max())]
