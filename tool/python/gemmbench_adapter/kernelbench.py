"""What a KernelBench file declares: get_inputs() has the size, and Model the operation."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

from gemmbench_adapter.arrays import TYPES, dtype_name
from gemmbench_adapter.errors import UnfitError

TRANSPOSITIONS = [(False, False), (False, True), (True, False), (True, True)]


@dataclass(frozen=True)
class Declared:
    type: str
    transposed: tuple[bool, bool]  # it takes A as K x M; it takes B as N x K
    batch: int  # 0 for matrices
    sides: tuple[int, int, int]


def init_inputs(module: ModuleType) -> list[Any]:
    return list(getattr(module, "get_init_inputs", list)())


def _inputs(module: ModuleType) -> list[Any]:
    """They may be gigabytes, so only their shapes are made where that works."""
    with contextlib.suppress(Exception), import_module("torch").device("meta"):
        return list(module.get_inputs())
    return list(module.get_inputs())


def _model_agrees(module: ModuleType, transposed: tuple[bool, bool], batch: int) -> bool | None:
    """Whether Model multiplies small inputs that are given so. None if it does not take them."""
    torch = import_module("torch")
    items = (2,) if batch else ()
    a, b = torch.randn(*items, 5, 7, device="cpu"), torch.randn(*items, 7, 3, device="cpu")
    try:
        inputs = [each.mT if turned else each for each, turned in zip((a, b), transposed)]
        result = module.Model(*init_inputs(module))(*inputs).float().cpu()
    except Exception:
        return None
    return bool(result.shape == (*items, 5, 3) and torch.allclose(result, a @ b, atol=0.2))


def declared_by(module: ModuleType, is_plain: bool) -> Declared | None:
    """`is_plain`: the case is a product with nothing else to it."""
    if not is_plain or not hasattr(module, "get_inputs"):
        return None
    inputs = _inputs(module)
    if len(inputs) != 2 or not all(hasattr(each, "shape") for each in inputs):
        return None
    a, b = inputs
    if a.ndim != b.ndim or a.ndim not in (2, 3):
        raise UnfitError(
            f"get_inputs() gives shapes {tuple(a.shape)} and {tuple(b.shape)}, "
            "which are not two matrices or two batches of them"
        )
    batch = a.shape[0] if a.ndim == 3 else 0
    fitting = [t for t in TRANSPOSITIONS if a.shape[-1 - t[0]] == b.shape[-2 + t[1]]]
    verdicts = [_model_agrees(module, each, batch) for each in fitting if hasattr(module, "Model")]
    if not fitting or (False in verdicts and True not in verdicts):
        raise UnfitError("its Model does not compute the plain product of its two inputs")
    turned = fitting[verdicts.index(True) if True in verdicts else 0]
    type_name = next((name for name in TYPES if TYPES[name][0] == dtype_name(a)), "f32")
    sides = (a.shape[-2 + turned[0]], b.shape[-1 - turned[1]], a.shape[-1 - turned[0]])
    return Declared(type_name, turned, batch, sides)
