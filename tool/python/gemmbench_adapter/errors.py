"""What can go wrong, and how it is put to the user."""

from __future__ import annotations

import functools
import os
import re
import sys
import traceback

SHAPE_WORDS = "cannot be multiplied|must match the|for input of size|broadcast|core dimension"


class UnfitError(Exception):
    """The file or the function cannot be run as asked. The message is a whole clause."""


class ResultError(Exception):
    """The function did not return the matrix that is due."""


class WiderResultError(ResultError):
    """It returns float32 for narrow inputs."""


@functools.cache
def _say_once(text: str) -> None:
    """Not for every case of a sweep."""
    print(text, file=sys.stderr)


def notice(text: str) -> None:
    _say_once(f"gemmbench: {text}")


def fails_to_compile(error: BaseException) -> bool:
    return type(error).__name__.startswith("Compil")


def lacks_resources(error: BaseException) -> bool:
    return type(error).__name__ in ("OutOfResources", "OutOfMemoryError", "MemoryError")


def confuses_shapes(error: BaseException) -> bool:
    """Whether its arrays do not fit each other, or the result. Square ones would only hide that."""
    is_accident = not _is_deliberate(error) and re.search(SHAPE_WORDS, str(error))
    return isinstance(error, ResultError) or bool(is_accident)


def is_refusal(error: BaseException) -> bool:
    """Whether it turns its arguments down, as opposed to having a mistake."""
    if confuses_shapes(error) or re.search(r"CUDA error: (?!out of memory)|\[CUDA\]", str(error)):
        return False
    return (
        isinstance(error, (RuntimeError, ValueError, UnfitError))
        or _is_deliberate(error)
        or fails_to_compile(error)
        or lacks_resources(error)
    )


def _is_deliberate(error: BaseException) -> bool:
    frames = _own_frames(error)
    return isinstance(error, AssertionError) or bool(
        frames and (frames[-1].line or "").startswith("raise")
    )


def _own_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """Those in the user's file, and not in a library."""
    frames = _users_frames(error)
    return [frame for frame in frames if not re.search("/lib/python3|^<", frame.filename)]


def _users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if "gemmbench_adapter/" not in frame.filename]


def summary(error: BaseException) -> str:
    """One line, which starts with "it"."""
    if isinstance(error, (UnfitError, ResultError)):
        return str(error)
    lines = [line.strip() for line in str(error).splitlines() if line.strip(" ^")] or [""]
    # Triton quotes the source, and gives the cause last.
    message = lines[-1] if hasattr(error, "error_message") else lines[0]
    own = _own_frames(error)
    place = f" at {os.path.basename(own[-1].filename)}:{own[-1].lineno}" if own else ""
    message = message or (own[-1].line if own else "") or ""
    return f"it raises {type(error).__name__}{place}: {message}".rstrip(": ")


def print_traceback(error: BaseException) -> None:
    if isinstance(error, (UnfitError, ResultError)):
        return
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = _users_frames(error)
    _say_once("".join(report.format()).rstrip())
