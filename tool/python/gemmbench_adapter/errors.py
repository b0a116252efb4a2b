"""What can go wrong, and how it is put to the user."""

from __future__ import annotations

import sys
import traceback


class UnfitError(Exception):
    """The file or the function cannot be run as asked. The message is a whole clause."""


class ResultError(Exception):
    """The function did not return the matrix that is due."""


def is_refusal(error: BaseException) -> bool:
    """Whether the function turned its arguments down, as opposed to having a mistake."""
    checks = (AssertionError, ValueError, NotImplementedError, UnfitError)
    # TORCH_CHECK raises the first, and so does a failed launch.
    if type(error) is RuntimeError or type(error) is TypeError:
        frames = traceback.extract_tb(error.__traceback__)
        is_raised = (frames[-1].line or "").startswith("raise")
        return is_raised or (type(error) is RuntimeError and "CUDA error" not in str(error))
    return isinstance(error, checks) or type(error).__name__ in (
        "OutOfMemoryError",
        "OutOfResources",
    )


def _users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if "gemmbench_adapter/" not in frame.filename]


def summary(error: BaseException) -> str:
    """One line, which starts with "it"."""
    if isinstance(error, (UnfitError, ResultError)):
        return str(error)
    lines = [line.strip() for line in str(error).splitlines() if line.strip(" ^")] or [""]
    # Triton quotes the source, and gives the cause last.
    message = lines[-1] if type(error).__name__.endswith("CompilationError") else lines[0]
    frames = _users_frames(error)
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    place = f" at line {own[-1].lineno}" if own else ""
    message = message or (own[-1].line if own else "") or ""
    return f"it raises {type(error).__name__}{place}: {message}".rstrip(": ")


def print_traceback(error: BaseException) -> None:
    if isinstance(error, (UnfitError, ResultError)):
        return
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = _users_frames(error)
    print("".join(report.format()), end="", file=sys.stderr)
