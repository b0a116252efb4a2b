"""The functions that the C side calls. Each takes and gives fields: NAME=VALUE, each after a 0."""

from __future__ import annotations

import functools
import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from gemmbench_adapter import entries, errors, kernelbench, loading, parameters
from gemmbench_adapter.arrays import LIBRARIES
from gemmbench_adapter.calling import Caller, Fields, OtherOutError
from gemmbench_adapter.clues import UNRECORDABLE, Clues
from gemmbench_adapter.errors import UnfitError
from gemmbench_adapter.guesses import Guess, guesses
from gemmbench_adapter.outline import Outline

Reply = dict[str, object]


@functools.cache
def _read(path: Path) -> tuple[bytes, Outline]:
    source = path.read_bytes()
    return source, Outline(source, str(path))


@functools.lru_cache(maxsize=1)
def _import(
    path: Path, names: tuple[str, ...], constants: tuple[tuple[str, str], ...]
) -> ModuleType | BaseException:
    """A failure is kept too, since it may have taken a minute of compiling."""
    try:
        return loading.load(_read(path)[0], path, list(names), dict(constants))
    except BaseException as error:
        return error


@functools.cache
def _notice(text: str) -> None:
    print(f"gemmbench: {text}", file=sys.stderr)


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


class Subject:
    """One case's function, and what has come of calling it."""

    def __init__(self, fields: Fields, entry: str, names: list[str]) -> None:
        path = Path(fields["path"]).resolve()
        outline = _read(path)[1]
        defines = dict(line.split("=", 1) for line in fields["defines"].splitlines())
        tile = dict(zip(("GB_TILE_M", "GB_TILE_N", "GB_TILE_K"), fields["tile"].split()))
        defines = {name: tile.get(text, text) for name, text in defines.items()}
        own = {loading.constant_name(node) for node in outline.statements}
        constants = tuple((name, text) for name, text in defines.items() if name in own)
        module = _import(path, tuple(names), constants)
        if isinstance(module, BaseException):
            raise module
        self.clues = Clues(outline, entry)
        stream = int(fields["stream"])
        self.arrays = LIBRARIES[self.clues.library(bool(stream))](int(fields["device"]), stream)
        self.settings = {n: parameters.value_of(text, vars(module)) for n, text in defines.items()}
        self.unused = self.settings.keys() - own
        self.function, signature = self._callable(_look_up(module, entry), module)
        self.slots = parameters.assign(signature, fields["due"].split(), set(self.settings))
        for name in sorted(self.unused - {slot.name for slot in self.slots}):
            _notice(f"{fields['path']}: -D {name} names no parameter of {entry}, and no constant")

        stated = set(fields["stated"].split())
        self.declared = kernelbench.declared_by(module, outline, fields["is_plain"] == "1")
        types = self.clues.types([self.declared.type] if self.declared else [])
        self.guesses = guesses(
            [fields["type"]] if "type" in stated else types,
            self.clues,
            self.declared,
            stated,
            takes_sizes={"n", "k"} <= {slot.role for slot in self.slots},
        )
        self.out_is_open = "out" not in stated
        self.is_quiet = fields["quiet"] == "1"
        self.first_error: BaseException | None = None

    def _callable(self, found: Any, module: ModuleType) -> tuple[Any, list[inspect.Parameter]]:
        if hasattr(found, "save_for_backward"):
            return found.apply, parameters.parameters_of(found.forward)[1:]
        if inspect.isclass(found):
            taken = {each.name for each in parameters.parameters_of(found)} & self.settings.keys()
            self.unused -= taken
            keywords = {name: self.settings[name] for name in taken}
            found = found(*kernelbench.init_inputs(module), **keywords)
        if hasattr(found, "forward") and hasattr(self.arrays, "place"):
            found = found.to(self.arrays.place).eval()
        return found, parameters.parameters_of(getattr(found, "forward", found))

    def begin(self, index: int) -> Reply:
        """The index after the last guess stands for the first, with no others to follow."""
        self.index = index
        guess = self.guess = self.guesses[index % len(self.guesses)]
        self.caller = Caller(self.function, self.slots, self.settings, self.arrays, guess)
        self.caller.may_widen = self.out_is_open and not guess.other_out
        self.error: BaseException | None = None  # of the last call
        self.has_returned = self.has_spoiled_a_graph = False
        reply: Reply = {
            "type": guess.type,
            "other_out": guess.other_out,
            "a_transposed": guess.transposed[0],
            "b_transposed": guess.transposed[1] or guess.b_by_columns,
            "batch": guess.batch,
            "square": guess.square,
            "one_size": guess.one_size,
            "limits": guess.limits(),
            "remark": self.clues.remark(guess.type),
            "uses_shared": self.clues.says(r"__shared__|\.shared\.array"),
            "unrecordable": self.clues.says(UNRECORDABLE),
        }
        return reply | (dict(zip("mnk", self.declared.sides)) if self.declared else {})

    def next_guess(self) -> int | None:
        """After a failure: the guess to start again with, if any."""
        guess, error, last = self.guess, self.error, len(self.guesses)
        if self.index == last:
            return None
        if isinstance(error, OtherOutError):
            return self.guesses.index(replace(guess, other_out=not guess.other_out))
        if guess.n_is_inner:
            return last
        self.first_error = self.first_error or error
        later = [(i, each) for i, each in enumerate(self.guesses) if i > self.index]

        def first(suits: Callable[[Guess], bool]) -> int | None:
            return next((index for index, each in later if suits(each)), None)

        if error is None:
            return first(lambda each: each == replace(guess, n_is_inner=True))
        if not (errors.is_refusal(error) or errors.confuses_shapes(error)):
            return last if self.index and not self.has_returned else None
        may_narrow = not errors.confuses_shapes(self.first_error or error)
        if self.has_returned:
            narrower = (replace(guess, square=True), replace(guess, one_size=True))
            return first(lambda each: may_narrow and each in narrower)
        found = first(
            lambda each: (
                (may_narrow or not each.narrows_sizes)
                and (each.type != guess.type or not errors.fails_to_compile(error))
                and not each.n_is_inner
                and (self.caller.takes_c or not each.other_out)
            )
        )
        return found or (last if self.index else None)


subject: Subject
_named: Reply = {}  # which of the file's functions that is
_nowhere = open(os.devnull, "w")  # noqa: SIM115


def _parse(message: bytes) -> Fields:
    return dict(os.fsdecode(field).split("=", 1) for field in message.split(b"\0")[1:])


def _pack(reply: Reply) -> bytes:
    values = {name: int(each) if isinstance(each, bool) else each for name, each in reply.items()}
    texts = [f"{name}={value}".replace("\0", " ")[:500] for name, value in values.items()]
    return "".join(f"\0{text}" for text in texts).encode(errors="replace")


_shown: set[str] = set()


def _show(error: BaseException, is_quiet: bool) -> None:
    """A sweep shows each traceback once."""
    if not is_quiet and errors.summary(error) not in _shown:
        _shown.add(errors.summary(error))
        errors.print_traceback(error)


def open_subject(message: bytes) -> bytes:
    global subject
    fields = _parse(message)
    reply: Reply = {}
    # A worker ends without flushing, and its stdout is its stderr anyway.
    sys.stdout = sys.stderr
    try:
        if fields["again"] == "0":
            _named.clear()
            names = entries.choose(_read(Path(fields["path"]).resolve())[1], fields["entry"])
            _named.update(entry=names[int(fields["part"])], parts=len(names))
            subject = Subject(fields, names[int(fields["part"])], names)
        reply |= subject.begin(int(fields["guess"]))
    except BaseException as error:
        _show(error, fields["quiet"] == "1")
        reply["error"] = errors.summary(error)
    return _pack(reply | _named)


def launch(message: bytes) -> bytes:
    """The first three characters are flags. The rest says where the operands are."""
    is_first, is_checked, is_recorded = (flag == ord("1") for flag in message[1:4])
    caller, key = subject.caller, message[4:]
    try:
        if subject.has_spoiled_a_graph and not is_recorded:
            subject.has_spoiled_a_graph = False
            subject.arrays.forget_error()
        if is_first:
            caller.forget()
            subject.arrays.begin_problem(subject.guess.type)
        if key not in caller.calls:
            caller.calls[key] = caller.prepare(_parse(key))
        subject.has_spoiled_a_graph = is_recorded
        caller.run(caller.calls[key], is_checked or is_first, is_first)
    except BaseException as error:
        subject.error = subject.error if is_recorded else error
        return _pack({"error": errors.summary(error)})
    # What it prints is seen once, not for each of thousands of calls.
    sys.stdout = _nowhere
    subject.error, subject.has_returned = None, True
    return b""


def collect(message: bytes) -> bytes:
    try:
        subject.caller.collect(int(_parse(message)["c_at"]))
    except Exception as error:
        _notice(f"its result cannot be copied: {error}")
    return b""


def review(_message: bytes) -> bytes:
    """After a failure."""
    guess, error = subject.next_guess(), subject.error
    if guess is not None:
        return _pack({"guess": guess})
    if error is None:
        dtype = subject.caller.converted_from
        return _pack({"remark": f"It returns {dtype}."} if dtype else {})
    _show(error, subject.is_quiet)
    return _pack({"raised": errors.summary(error), "refuses": errors.is_refusal(error)})


def close(_message: bytes) -> bytes:
    subject.caller.forget()
    subject.error = None
    subject.arrays.close()
    return b""
