"""Presents gemmbench's memory as the arrays of PyTorch, CuPy or NumPy."""

from __future__ import annotations

import contextlib
import ctypes
import sys
import warnings
from dataclasses import dataclass
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from gemmbench_adapter.errors import UnfitError

# Each of our types, with its name in those libraries and its bytes.
TYPES = {
    "f64": ("float64", 8),
    "f32": ("float32", 4),
    "tf32": ("float32", 4),
    "f16": ("float16", 2),
    "bf16": ("bfloat16", 2),
    "e4m3": ("float8_e4m3fn", 1),
    "i32": ("int32", 4),
    "i8": ("int8", 1),
    "u8": ("uint8", 1),
    "fold8": ("uint8", 1),
    "c64": ("complex64", 8),
    "c128": ("complex128", 16),
}
# PyTorch's operations that make a tensor of no other's values.
FACTORIES = ("empty", "zeros", "full", "new_empty", "new_zeros", "new_full")


@dataclass(frozen=True)
class View:
    address: int
    type: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    conjugated: bool = False

    @property
    def bytes(self) -> int:
        last = sum((side - 1) * stride for side, stride in zip(self.shape, self.strides))
        return (last + 1) * TYPES[self.type][1]


def dtype_name(array: Any) -> str:
    return str(array.dtype).removeprefix("torch.")


def _host_bytes(view: View) -> Any:
    return (ctypes.c_char * view.bytes).from_address(view.address)


class Loan:
    """Gives C itself to a function that allocates its result.

    The result then starts out poisoned and lies between the margins, as any kernel's does. Of the
    allocations that have C's size, it is lent to the one that was returned last time.
    """

    def __init__(self) -> None:
        self.turn = 0
        self.addresses: list[int] = []

    def falls_to(self, address: int) -> bool:
        self.addresses.append(address)
        return len(self.addresses) - 1 == self.turn

    def settle(self, returned: int) -> None:
        turns = [turn for turn, address in enumerate(self.addresses) if address == returned]
        self.turn = turns[-1] if turns else self.turn
        self.addresses.clear()


class NumpyArrays:
    """On the CPU. The other libraries override what they do differently."""

    name = "numpy"

    def __init__(self, device: int, stream: int) -> None:
        self.library = import_module(self.name)
        self.device, self.stream = device, stream
        self.place: Any = None  # the device, as the library names it

    def _memory(self, view: View) -> Any:
        return _host_bytes(view)

    def wrap(self, view: View) -> Any:
        dtype, size = TYPES[view.type]
        if view.conjugated or not hasattr(self.library, dtype):
            lack = "conjugated views" if view.conjugated else dtype
            raise UnfitError(f"it is given {self.name} arrays, which have no {lack}")
        strides = tuple(stride * size for stride in view.strides)
        return self.library.ndarray(view.shape, dtype, self._memory(view), strides=strides)

    def address(self, array: Any) -> int:
        return int(array.ctypes.data)

    def adopt(self, result: Any) -> Any:
        """Another library's array as one of ours."""
        return self.library.asarray(result)

    def copy(self, array: Any) -> Any:
        return array.copy()

    def store(self, c: Any, result: Any) -> None:
        c[...] = result

    def lending(self, c: Any, loan: Loan) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def begin_problem(self, type_name: str) -> None:
        """Comes before the first call on each problem."""
        if self.stream and "cupy" in sys.modules:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)
                sys.modules["cupy"].cuda.ExternalStream(self.stream).use()

    def forget_error(self) -> None:
        """A call that could not be recorded leaves an error for the library's next launch."""

    def close(self) -> None:
        """Gives back the memory that the library has cached."""


class CupyArrays(NumpyArrays):
    name = "cupy"

    def _memory(self, view: View) -> Any:
        cuda = self.library.cuda
        memory = cuda.UnownedMemory(view.address, view.bytes, None, self.device)
        return cuda.MemoryPointer(memory, 0)

    def address(self, array: Any) -> int:
        return int(array.data.ptr)

    def lending(self, c: Any, loan: Loan) -> contextlib.AbstractContextManager[Any]:
        usual = self.library.cuda.get_allocator()

        def allocate(size: int) -> Any:
            memory = usual(size)
            return c.data if size == c.nbytes and loan.falls_to(memory.ptr) else memory

        using = self.library.cuda.using_allocator(allocate)
        return using if c.flags.c_contiguous else contextlib.nullcontext()

    def close(self) -> None:
        self.library.get_default_memory_pool().free_all_blocks()


class TorchArrays(NumpyArrays):
    name = "torch"

    def __init__(self, device: int, stream: int) -> None:
        super().__init__(device, stream)
        torch = self.library
        if stream and not torch.cuda.is_available():
            raise UnfitError(f"PyTorch {torch.__version__} cannot use this GPU")
        self.place = torch.device("cuda", device) if stream else torch.device("cpu")
        self.restore = contextlib.ExitStack()
        self.lender = _lender_class()
        torch.set_grad_enabled(False)

    def _memory(self, view: View) -> Any:
        if not self.stream:
            return self.library.frombuffer(_host_bytes(view), dtype=self.library.uint8)
        interface = {"shape": (view.bytes,), "typestr": "|u1", "data": (view.address, False)}
        holder = SimpleNamespace(__cuda_array_interface__={**interface, "version": 2})
        return self.library.as_tensor(holder, device=self.place)

    def wrap(self, view: View) -> Any:
        tensor = self.library.empty(
            0, dtype=getattr(self.library, TYPES[view.type][0]), device=self.place
        )
        tensor.set_(self._memory(view).untyped_storage(), 0, view.shape, view.strides)
        return tensor.conj() if view.conjugated else tensor

    def address(self, array: Any) -> int:
        return int(array.data_ptr())

    def adopt(self, result: Any) -> Any:
        return self.library.as_tensor(result)

    def copy(self, array: Any) -> Any:
        return array.clone()

    def lending(self, c: Any, loan: Loan) -> contextlib.AbstractContextManager[Any]:
        # Under a dispatch mode, torch.compile would run the function uncompiled.
        can_lend = c.is_contiguous() and "torch._inductor.compile_fx" not in sys.modules
        return self.lender(c, loan) if can_lend else contextlib.nullcontext()

    def begin_problem(self, type_name: str) -> None:
        super().begin_problem(type_name)
        torch = self.library
        if self.stream:
            torch.cuda.set_stream(torch.cuda.ExternalStream(self.stream, self.place))
        # A second size would otherwise get slower code that suits any size.
        if "torch._inductor.compile_fx" in sys.modules:
            torch.compiler.reset()
        if type_name == "tf32":
            matmul = torch.backends.cuda.matmul
            self.restore.callback(setattr, matmul, "allow_tf32", matmul.allow_tf32)
            matmul.allow_tf32 = True

    def forget_error(self) -> None:
        with contextlib.suppress(RuntimeError):
            self.library.ones(1, device=self.place)

    def close(self) -> None:
        self.restore.close()
        self.library.cuda.empty_cache()


def _lender_class() -> Any:
    """A dispatch mode sees the allocations of C++ extensions too."""

    def start(self: Any, c: Any, loan: Loan) -> None:
        mode.__init__(self)
        self.c, self.loan, self.poison = c, loan, c.flatten()[0].clone()

    def dispatch(self: Any, operation: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        made, c = operation(*args, **(kwargs or {})), self.c
        name = operation.__name__
        if not name.startswith(FACTORIES) or made.device != c.device:
            return made
        is_like_c = (made.dtype, made.numel()) == (c.dtype, c.numel()) and made.is_contiguous()
        if is_like_c and self.loan.falls_to(made.data_ptr()):
            lent = c.new_empty(0).set_(c.untyped_storage(), 0, made.shape, made.stride())
            return lent if "empty" in name else lent.copy_(made)
        # Wider sums, and other scratch, start out as C did.
        is_poisoned = "empty" in name and made.is_floating_point() and c.is_floating_point()
        return made.copy_(self.poison) if is_poisoned else made

    mode = import_module("torch.utils._python_dispatch").TorchDispatchMode
    members = {
        "__init__": start,
        "__torch_dispatch__": dispatch,
        "supports_higher_order_operators": True,
        # Or it would import the compiler, which takes seconds.
        "_should_skip_dynamo": classmethod(lambda _: False),
    }
    return type("Lender", (mode,), members)


LIBRARIES = {each.name: each for each in (NumpyArrays, CupyArrays, TorchArrays)}
