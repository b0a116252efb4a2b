"""Calls the function on gemmbench's operands, and brings what it returns into C."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from gemmbench_adapter.arrays import Loan, NumpyArrays, View, dtype_name
from gemmbench_adapter.errors import ResultError, UnfitError, WiderResultError
from gemmbench_adapter.guesses import Guess
from gemmbench_adapter.parameters import Slot

Fields = dict[str, str]


@dataclass
class Call:
    arguments: list[Any]
    keywords: dict[str, Any]
    c: Any


def _view(fields: Fields, role: str, guess: Guess) -> View:
    type_name, conjugated, *numbers = fields[role].split()
    shape, strides = [*map(int, numbers[0::2])], [*map(int, numbers[1::2])]
    is_batched = guess.batch and role in ("a", "b", "c")
    if (
        len(shape) == 3
        and shape[0] == 1
        and not is_batched
        and not (role == "b" and "offs" in fields)
    ):
        del shape[0], strides[0]
    view = View(int(fields[f"{role}_at"]), type_name, (*shape,), (*strides,), conjugated == "1")
    if role in ("a", "b") and guess.transposed[role == "b"]:
        shape[-2:], strides[-2:] = shape[:-3:-1], strides[:-3:-1]
    return replace(view, shape=(*shape,), strides=(*strides,))


def _scalar(text: str, is_whole: bool) -> complex:
    real, imaginary = map(float.fromhex, text.split())
    return complex(real, imaginary) if imaginary else int(real) if is_whole else real


class Caller:
    def __init__(
        self,
        function: Callable[..., Any],
        slots: list[Slot],
        settings: dict[str, Any],
        arrays: NumpyArrays,
        guess: Guess,
        may_widen: bool,
    ) -> None:
        self.function, self.slots, self.settings = function, slots, settings
        self.arrays, self.guess = arrays, guess
        self.takes_c = any(slot.role == "c" for slot in slots)
        self.loan = Loan()
        self.may_widen = may_widen  # a narrow C to float32
        self.converted_from = ""  # the dtype that it returns, if that is not C's
        # Making arrays takes longer than a small product.
        self.calls: dict[bytes, Call] = {}
        # For each C, what the last call returned. While these are held, results rotate through
        # memory as the baseline's do, and a replayed graph has somewhere to write.
        self.results: dict[int, tuple[Any, Any]] = {}

    def prepare(self, fields: Fields) -> Call:
        sides = dict(zip("mkn" if self.guess.n_is_inner else "mnk", fields["sides"].split()))
        call = Call([], {}, self.arrays.wrap(_view(fields, "c", self.guess)))
        for slot in self.slots:
            value: Any
            if not slot.role:
                value = self.settings[slot.name]
            elif slot.role in sides:
                value = int(sides[slot.role])
            elif slot.role in ("alpha", "beta"):
                value = _scalar(fields[slot.role], "int" in dtype_name(call.c))
            else:
                view = _view(fields, slot.role, self.guess)
                value = view.address if slot.as_address else self.arrays.wrap(view)
            if slot.by_keyword:
                call.keywords[slot.name] = value
            else:
                call.arguments.append(value)
        return call

    def run(self, call: Call, is_checked: bool, is_first: bool) -> None:
        key = self.arrays.address(call.c)
        self.results.pop(key, None)
        lending: contextlib.AbstractContextManager[Any] = contextlib.nullcontext()
        if is_checked and not self.takes_c:
            # Freed at once, this is the memory that the library is likeliest to hand out next. It
            # would otherwise hold an earlier, right result.
            self.arrays.copy(call.c)
            # What a first call allocates, it may keep.
            lending = lending if is_first else self.arrays.lending(call.c, self.loan)
        with lending:
            result = self.function(*call.arguments, **call.keywords)
        result = result[0] if isinstance(result, (tuple, list)) and result else result
        if self.takes_c and not hasattr(result, "shape"):
            return
        if is_checked:
            self._inspect(result, call.c)
            self.loan.settle(self.arrays.address(self.arrays.adopt(result)))
        self.results[key] = (call.c, result)

    def _inspect(self, result: Any, c: Any) -> None:
        if not hasattr(result, "shape"):
            raise ResultError(f"it takes no C, and returns {type(result).__name__}, not a matrix")
        if tuple(result.shape) != tuple(c.shape):
            raise ResultError(f"it returns the shape {tuple(result.shape)}, not {tuple(c.shape)}")
        dtype, due = dtype_name(result), dtype_name(c)
        if self.may_widen and dtype == "float32" and due in ("float16", "bfloat16"):
            raise WiderResultError(f"it returns {dtype}, not {due}")
        # Neither holds the other, so a right result would be rounded twice.
        if {dtype, due} == {"float16", "bfloat16"}:
            raise UnfitError(f"it returns {dtype}, and this product is checked in {due} or float32")
        self.converted_from = dtype if dtype != due else ""

    def collect(self, c_address: int) -> None:
        """The copy is made here, after the clock has stopped."""
        c, result = self.results.pop(c_address, (None, None))
        if result is not None:
            # The result may be another view of C.
            self.arrays.store(c, self.arrays.copy(self.arrays.adopt(result)))

    def forget(self) -> None:
        self.calls.clear()
        self.results.clear()
