"""From a case to the function that it names, with all that is known of how to call it."""

from __future__ import annotations

import functools
import inspect
from pathlib import Path
from types import ModuleType
from typing import Any

from gemmbench_adapter import entries, kernelbench, loading, parameters
from gemmbench_adapter.arrays import LIBRARIES
from gemmbench_adapter.calling import Caller, Fields
from gemmbench_adapter.clues import Clues
from gemmbench_adapter.errors import UnfitError, notice
from gemmbench_adapter.guesses import Guess, Search, guesses
from gemmbench_adapter.outline import Outline

TILE_MACROS = ("GB_TILE_M", "GB_TILE_N", "GB_TILE_K")


@functools.cache
def _read(path: str) -> tuple[Path, bytes, Outline]:
    """The file may change the working folder."""
    absolute = Path(path).resolve()
    source = absolute.read_bytes()
    return absolute, source, Outline(source, str(absolute))


@functools.lru_cache(maxsize=1)
def _import(
    path: str, names: tuple[str, ...], constants: tuple[tuple[str, str], ...]
) -> ModuleType | BaseException:
    """A failure is kept too, since it may have taken a minute of compiling."""
    absolute, source, _ = _read(path)
    try:
        return loading.load(source, absolute, list(names), dict(constants))
    except BaseException as error:
        return error


def _look_up(module: ModuleType, entry: str) -> Any:
    try:
        found = functools.reduce(getattr, entry.split("."), module)
    except AttributeError:
        raise UnfitError(f"it defines no {entry}") from None
    if hasattr(found, "arg_names"):
        raise UnfitError(f"{entry} is a kernel: name the function that launches it")
    if not callable(found):
        raise UnfitError(f"{entry} is not a function")
    return found


def names_for(case: Fields) -> list[str]:
    return entries.choose(_read(case["path"])[2], case["entry"])


class Function:
    def __init__(self, case: Fields, entry: str) -> None:
        outline = _read(case["path"])[2]
        tile = dict(zip(TILE_MACROS, case["tile"].split()))
        pairs = (line.split("=", 1) for line in case["defines"].splitlines())
        defines = {name: tile.get(text, text) for name, text in pairs}
        own = {loading.constant_name(node) for node in outline.statements}
        constants = tuple((name, text) for name, text in defines.items() if name in own)
        module = _import(case["path"], tuple(names_for(case)), constants)
        if isinstance(module, BaseException):
            raise module

        self.module = module
        self.clues = Clues(outline, entry)
        stream = int(case["stream"])
        self.arrays = LIBRARIES[self.clues.library(bool(stream))](int(case["device"]), stream)
        self.settings = {n: parameters.value_of(text, vars(module)) for n, text in defines.items()}
        self.unused = self.settings.keys() - own
        self.callee, signature = self._instantiate(_look_up(module, entry), module)
        self.slots = parameters.assign(signature, case["due"].split(), set(self.settings))
        for name in sorted(self.unused - {slot.name for slot in self.slots}):
            notice(f"{case['path']}: -D {name} names no parameter of {entry}, and no constant")

        self.stated = set(case["stated"].split())
        self.declared = kernelbench.declared_by(module, case["is_plain"] == "1")
        types = self.clues.types([self.declared.type] if self.declared else [])
        # Settings that are being tuned must all be ranked in one type.
        types = types[:1] if case["is_tuned"] == "1" else types
        roles = {slot.role for slot in self.slots}
        every = guesses(
            [case["type"]] if "type" in self.stated else types,
            self.clues,
            self.declared,
            self.stated,
            takes_sizes={"n", "k"} <= roles,
        )
        self.search = Search(every, "c" in roles, self.clues.reads_one_size)

    def _instantiate(self, found: Any, module: ModuleType) -> tuple[Any, list[inspect.Parameter]]:
        if hasattr(found, "save_for_backward"):
            return found.apply, parameters.parameters_of(found.forward)[1:]
        if inspect.isclass(found):
            taken = {each.name for each in parameters.parameters_of(found)} & self.settings.keys()
            self.unused -= taken
            keywords = {name: self.settings[name] for name in taken}
            found = found(*kernelbench.init_inputs(module), **keywords)
        if hasattr(found, "named_modules"):
            found = found.to(self.arrays.place).eval()
        return found, parameters.parameters_of(
            # A module, or one of torch.library's operations, takes any arguments.
            getattr(found, "forward", None) or getattr(found, "_init_fn", found)
        )

    def forget_tuning(self) -> None:
        """So that the next call is a first one again, in which autotuning may spoil the result."""
        for each in vars(self.module).values():
            if type(each).__name__ == "Autotuner":
                each.cache.clear()

    def caller(self, guess: Guess) -> Caller:
        may_widen = "out" not in self.stated and not guess.other_out
        return Caller(self.callee, self.slots, self.settings, self.arrays, guess, may_widen)
