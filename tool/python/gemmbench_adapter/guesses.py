"""The ways in which a function might be meant to be called, where the user has not said."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from gemmbench_adapter import errors
from gemmbench_adapter.clues import Clues
from gemmbench_adapter.kernelbench import Declared

TRIED_BATCH = 3
NARROW_TYPES = ("f16", "bf16", "e4m3")


@dataclass(frozen=True)
class Guess:
    type: str
    other_out: bool = False  # C is f32, beside narrow inputs
    transposed: tuple[bool, bool] = (False, False)  # it takes A as K x M; it takes B as N x K
    b_by_columns: bool = False  # it takes a K x N view of N x K memory, as torch._scaled_mm does
    batch: int = 0  # if not 0, it takes three dimensions even for a batch of one
    square: bool = False
    one_size: bool = False  # it is given no size but the one that is timed
    n_is_inner: bool = False  # its own N is our K, as on LeetGPU

    @property
    def narrows_sizes(self) -> bool:
        return self.square or self.one_size

    def limits(self) -> str:
        conditions = {
            "takes A as K x M": self.transposed[0],
            "takes B as N x K": self.transposed[1],
            "square matrices": self.square and not self.one_size,
            "tried at this size only": self.one_size,
        }
        return "; ".join(words for words, holds in conditions.items() if holds)


def guesses(
    types: list[str], clues: Clues, declared: Declared | None, stated: set[str], takes_sizes: bool
) -> list[Guess]:
    """The likeliest first."""
    first = Guess("", transposed=(False, clues.takes_b_transposed))
    if declared:
        first = Guess("", transposed=declared.transposed, batch=declared.batch)
    forms = [first]
    forms += [replace(first, b_by_columns=True)] if "layout" not in stated else []
    forms += [replace(first, n_is_inner=True)] if takes_sizes else []
    if not declared:
        turns = [(False, not first.transposed[1]), (True, False), (True, True)]
        forms += [replace(first, transposed=turn) for turn in turns]
        forms.append(replace(first, batch=TRIED_BATCH))
    if "size" not in stated:
        forms += [replace(first, square=True), replace(first, one_size=True)]
    every = (
        replace(form, type=name, other_out=other)
        for name in types
        for form in forms
        for other in (False, name in NARROW_TYPES and "out" not in stated)
    )
    return list(dict.fromkeys(every))


class Search:
    """Steps through the guesses as they fail.

    If all do, the first is run again, so that it is the one reported. The index after the last
    stands for that.
    """

    def __init__(self, every: list[Guess], takes_c: bool, reads_one_size: bool) -> None:
        self.every, self.takes_c, self.reads_one_size = every, takes_c, reads_one_size
        self.first_error: BaseException | None = None

    def at(self, index: int) -> Guess:
        return self.every[index % len(self.every)]

    def after(self, index: int, error: BaseException | None, has_returned: bool) -> int | None:
        """The next to try, if any. With no error, the result was wrong."""
        guess, last = self.at(index), len(self.every)

        def first(suits: Callable[[Guess], bool]) -> int | None:
            return next((i for i in range(index + 1, last) if suits(self.every[i])), None)

        if index == last or guess.n_is_inner:
            return None if index == last else last
        if isinstance(error, errors.WiderResultError):
            return self.every.index(replace(guess, other_out=True))
        is_misshapen = error is None or errors.confuses_shapes(error)
        square = first(lambda each: each == replace(guess, square=True))
        if self.reads_one_size and is_misshapen and square:
            return square
        if error is None:
            return first(lambda each: each == replace(guess, n_is_inner=True))
        if errors.lacks_resources(error):
            return None
        self.first_error = self.first_error or error
        give_up = last if index and not has_returned else None
        if not (errors.is_refusal(error) or errors.confuses_shapes(error)):
            return give_up
        may_narrow = not errors.confuses_shapes(self.first_error)
        if has_returned:
            narrower = (replace(guess, square=True), replace(guess, one_size=True))
            return first(lambda each: may_narrow and each in narrower)

        def may_help(each: Guess) -> bool:
            return (
                (may_narrow or not each.narrows_sizes)
                and (each.type != guess.type or not errors.fails_to_compile(error))
                and (self.takes_c or not each.other_out)
                and not each.n_is_inner
            )

        return first(may_help) or give_up
