"""The functions that the C side calls. Each takes and gives fields: NAME=VALUE, each after a 0."""

from __future__ import annotations

import os
import sys

from gemmbench_adapter import errors
from gemmbench_adapter.calling import Fields
from gemmbench_adapter.clues import UNRECORDABLE
from gemmbench_adapter.function import Function, names_for

Reply = dict[str, object]


class Attempt:
    """A function under one guess, and what has come of calling it."""

    def __init__(self, function: Function, index: int, is_tuned: bool) -> None:
        self.function, self.index, self.is_tuned = function, index, is_tuned
        self.caller = function.caller(function.search.at(index))
        self.error: BaseException | None = None  # of the last call
        self.has_returned = self.has_spoiled_a_graph = False

    def describe(self) -> Reply:
        guess, clues, declared = self.caller.guess, self.function.clues, self.function.declared
        reply: Reply = {
            "type": guess.type,
            "other_out": guess.other_out,
            "a_transposed": guess.transposed[0],
            "b_transposed": guess.transposed[1] or guess.b_by_columns,
            "batch": guess.batch,
            "square": guess.square,
            "one_size": guess.one_size,
            "limits": guess.limits(),
            "remark": clues.remark(guess.type),
            "uses_shared": clues.says(r"__shared__|\.shared\.array"),
            "unrecordable": clues.says(UNRECORDABLE),
        }
        return reply | (dict(zip("mnk", declared.sides)) if declared else {})


attempt: Attempt
_nowhere = open(os.devnull, "w")  # noqa: SIM115


def _parse(message: bytes) -> Fields:
    return dict(os.fsdecode(field).split("=", 1) for field in message.split(b"\0")[1:])


def _pack(reply: Reply) -> bytes:
    values = {name: int(each) if isinstance(each, bool) else each for name, each in reply.items()}
    texts = [f"{name}={value}".replace("\0", " ")[:500] for name, value in values.items()]
    return "".join(f"\0{text}" for text in texts).encode(errors="replace")


def open_subject(message: bytes) -> bytes:
    global attempt
    case = _parse(message)
    is_tuned = case["is_tuned"] == "1"
    reply: Reply = {}
    # A worker ends without flushing, and its stdout is its stderr anyway.
    sys.stdout = sys.stderr
    try:
        names = names_for(case)
        entry = names[int(case["part"])]
        reply = {"entry": entry, "parts": len(names)}
        function = attempt.function if case["again"] == "1" else Function(case, entry)
        attempt = Attempt(function, int(case["guess"]), is_tuned)
        reply |= attempt.describe()
    except BaseException as error:
        if not is_tuned:
            errors.print_traceback(error)
        reply["error"] = errors.summary(error)
    return _pack(reply)


def launch(message: bytes) -> bytes:
    """The first field is three flags. The rest say where the operands are."""
    is_first, is_checked, is_recorded = (flag == ord("1") for flag in message[1:4])
    caller, key = attempt.caller, message[4:]
    try:
        if attempt.has_spoiled_a_graph and not is_recorded:
            caller.arrays.forget_error()
        attempt.has_spoiled_a_graph = is_recorded
        if is_first:
            caller.forget()
            caller.arrays.begin_problem(caller.guess.type)
        if key not in caller.calls:
            caller.calls[key] = caller.prepare(_parse(key))
        caller.run(caller.calls[key], is_checked or is_first, is_first)
    except BaseException as error:
        attempt.error = attempt.error if is_recorded else error
        return _pack({"error": errors.summary(error)})
    # What it prints is seen once, not for each of thousands of calls.
    sys.stdout = _nowhere
    attempt.error, attempt.has_returned = None, True
    return b""


def collect(message: bytes) -> bytes:
    try:
        attempt.caller.collect(int(_parse(message)["c_at"]))
    except Exception as error:
        errors.notice(f"its result cannot be copied: {error}")
    return b""


def review(_message: bytes) -> bytes:
    """After a failure."""
    error, dtype = attempt.error, attempt.caller.converted_from
    guess = attempt.function.search.after(attempt.index, error, attempt.has_returned)
    if guess is not None:
        attempt.function.forget_tuning()
        return _pack({"guess": guess})
    if error is None:
        return _pack({"remark": f"It returns {dtype}."} if dtype else {})
    if not attempt.is_tuned:
        errors.print_traceback(error)
    return _pack({"raised": errors.summary(error), "refuses": errors.is_refusal(error)})


def close(_message: bytes) -> bytes:
    attempt.caller.forget()
    attempt.error = None
    attempt.caller.arrays.close()
    return b""
