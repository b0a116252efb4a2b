"""Reads gemmbench's results as people keep them.

That is CSV or JSON lines; several runs in one file, each under its own header; columns reordered,
added or dropped; or a copy that a spreadsheet saved with semicolons and decimal commas.
"""

from __future__ import annotations

import csv
import itertools
import json
import math
import re
import statistics
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

REQUIRED = ("kernel", "dtype", "m", "n", "k", "status")
LEADS_AND_STRIDES = ("lda", "ldb", "ldc", "stride_a", "stride_b", "stride_c")
OFFSETS = ("offset_a", "offset_b", "offset_c")
# For a column that a file lacks, as those of earlier formats do.
DEFAULTS = {
    **{"op": "gemm", "layout": "nn", "batch": "1", "order": "row"},
    **dict.fromkeys(OFFSETS, "0"),
    **dict.fromkeys((*LEADS_AND_STRIDES, "power", "input_hash", "arguments", "epilogue"), ""),
    **{"alpha_imag": "0", "beta_imag": "0", "groups": "", "scales": "", "sum": "", "tune": ""},
    "as": "",
}
NAMES = (
    "dtype",
    "out",
    "op",
    "layout",
    "tile",
    "status",
    "init",
    "cache",
    "order",
    "power",
    "epilogue",
    "scales",
    "sum",
    "round",
)
COUNTS = ("m", "n", "k", "batch")
FIGURES = (
    *("time_us", "gflops", "gbps", "cublas_us", "vs_cublas", "pct_peak", "noise_pct"),
    *("pct_roofline", "peak_gflops", "peak_gbps", "alpha", "beta", "seconds", "calls"),
    *("alpha_imag", "beta_imag"),
    *LEADS_AND_STRIDES,
    *OFFSETS,
)
TIMED = ("ok", "unchecked")
FAILED = ("wrong", "crashed", "timeout")
# Beside the kernel, the tile and the shape, these make two rows different cases.
SETTINGS = (
    *("op", "dtype", "out", "layout", "alpha", "beta", "init", "cache", "defines"),
    *("order", *LEADS_AND_STRIDES, *OFFSETS, "power", "input_hash", "arguments", "epilogue"),
    *("alpha_imag", "beta_imag", "groups", "scales", "sum", "as", "tune"),
)

# Those that describe the product itself, each named as its option is, with their defaults.
PROBLEM_SETTINGS = {
    **{"out": "", "alpha": "1", "beta": "0", "init": "uniform", "epilogue": "", "order": "row"},
    **{name: DEFAULTS[name] for name in (*LEADS_AND_STRIDES, *OFFSETS, "groups", "scales", "sum")},
}
USUAL_OUTS = {"e4m3": "bf16", "i8": "i32", "u8": "i32"}  # any other type's is itself

Key = TypeVar("Key", bound=Hashable)


class InputError(Exception):
    """The user's input is at fault, and the message says how."""


class Problem(NamedTuple):
    dtype: str
    m: int
    n: int
    k: int
    layout: str
    batch: int

    def options(self) -> str:
        return f"-s {self.m}x{self.n}x{self.k} -d {self.dtype} -l {self.layout} -b {self.batch}"

    def size(self) -> str:
        return f"{self.m}x{self.n}x{self.k}" + (f" batch {self.batch}" if self.batch > 1 else "")

    def __str__(self) -> str:
        return f"{self.dtype} {self.layout} {self.size()}"


@dataclass(frozen=True)
class Row:
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def figure(self, column: str) -> float:
        """NaN for an empty cell."""
        return float(self[column] or "nan")

    @property
    def timed(self) -> bool:
        return self["status"] in TIMED

    @property
    def problem(self) -> Problem:
        m, n, k, batch = (int(self[column]) for column in COUNTS)
        return Problem(self["dtype"], m, n, k, self["layout"], batch)

    def settings(self, columns: Iterable[str] = PROBLEM_SETTINGS) -> dict[str, str]:
        """Those that are not at their defaults."""
        defaults = PROBLEM_SETTINGS | {"out": USUAL_OUTS.get(self["dtype"], self["dtype"])}
        values = {name: self.as_option(name) for name in columns}
        return {name: value for name, value in values.items() if value not in ("", defaults[name])}

    def as_option(self, column: str) -> str:
        """A cell as its option takes it, which for a complex alpha or beta joins two cells."""
        imaginary = self[f"{column}_imag"]
        return self[column] + (f"{float(imaginary):+.15g}i" if float(imaginary or 0) else "")

    def options(self) -> str:
        """What asks gemmbench for this product."""
        more = (f"--{name.replace('_', '-')} {value}" for name, value in self.settings().items())
        return " ".join([self.problem.options(), *more])


def read_results(paths: Sequence[str], needed: Sequence[str] = ()) -> list[Row]:
    """The rows of all the files, each of which must have the `needed` columns."""
    rows: list[Row] = []
    for path in paths:
        try:
            with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
                found = list(_parse(file, needed))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        if not found:
            raise InputError(
                f"{path}: no results; expected UTF-8 text from --format csv or json, with rows "
                f"under a header that has {', '.join(REQUIRED)}"
            )
        rows += found
    return rows


def grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    """In order of first appearance."""
    groups: dict[Key, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def split_by(rows: Iterable[Row], columns: Sequence[str]) -> list[list[Row]]:
    return list(grouped(rows, lambda row: tuple(row[column] for column in columns)).values())


def varying(rows: Sequence[Row], columns: Iterable[str], given: Sequence[str] = ()) -> list[str]:
    """The columns that tell rows apart which `given` and the columns before them do not. So in a
    sweep of types, `out` changes but is not among them."""
    found: list[str] = []
    for column in columns:
        groups = split_by(rows, [*given, *found])
        if any(row[column] != group[0][column] for group in groups for row in group):
            found.append(column)
    return found


def undisturbed(rows: Sequence[Row]) -> list[Row]:
    """All of them, if none is."""
    return [row for row in rows if not row["disturbed"]] or list(rows)


def median(rows: Iterable[Row], column: str) -> float:
    """Over the rows that have this figure; NaN if none has."""
    known = [row.figure(column) for row in rows if row[column]]
    return statistics.median(known) if known else math.nan


def _parse(file: Iterable[str], needed: Sequence[str]) -> Iterator[Row]:
    # `cat` leaves a later file's byte order mark at the start of a line.
    lines = enumerate((line.lstrip("\ufeff") for line in file), 1)
    header: list[str] = []
    delimiter = ","
    marks: dict[str, str] = {}
    for number, line in lines:
        try:
            if found := _as_header(line):
                (header, delimiter), marks = found, {}
            elif line.startswith('{"'):
                cells = {k: "" if v is None else str(v) for k, v in json.loads(line).items()}
                yield _row(cells, needed, {})
            elif header and not line.startswith("#"):
                # A quoted cell may run on over the lines that follow.
                record = itertools.chain([line], (text for _, text in lines))
                values = next(csv.reader(record, delimiter=delimiter, skipinitialspace=True))
                # A line with a single cell is a title or a note.
                if sum(1 for value in values if value.strip()) > 1:
                    yield _row(_under(header, values), needed, marks)
        except (InputError, csv.Error, json.JSONDecodeError) as error:
            raise InputError(f"line {number}: {error}") from None


def _as_header(line: str) -> tuple[list[str], str] | None:
    for delimiter in ",;\t":
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        names = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
        if "kernel" in names and "dtype" in names:
            for name in (*REQUIRED, *NAMES, *FIGURES):
                if names.count(name) > 1:
                    raise InputError(f"two columns are called {name}")
            return names, delimiter
    return None


def _under(header: list[str], values: list[str]) -> dict[str, str]:
    if any(header[len(values) :]) or any(value.strip() for value in values[len(header) :]):
        raise InputError(f"{len(values)} cells under a header of {len(header)}")
    # gemmbench puts an apostrophe before any text that a spreadsheet would run as a formula.
    return {name: value.strip().removeprefix("'") for name, value in zip(header, values)}


def _row(cells: dict[str, str], needed: Sequence[str], marks: dict[str, str]) -> Row:
    if missing := [column for column in (*REQUIRED, *needed) if column not in cells]:
        raise InputError(f"no column called {' or '.join(missing)}")
    cells = {**DEFAULTS, **cells}
    for column in cells.keys() & NAMES:
        cells[column] = cells[column].lower()
    if cells["sum"] != "f16":  # any other is the type's usual one, which older rows leave unsaid
        cells["sum"] = ""
    if "." not in cells["kernel"]:  # case matters only in the name of a file
        cells["kernel"] = cells["kernel"].lower()
    if cells["status"] not in (*TIMED, *FAILED, "skipped"):
        raise InputError(f"{cells['status']!r} is not a status")
    for column in (*COUNTS, *FIGURES):
        if cells.get(column):
            cells[column] = _number(column, cells[column], marks)
    row = Row(cells)
    for column in COUNTS:
        if not row.figure(column) > 0:
            raise InputError(f"{column} is {row[column]!r}, not a positive number")
    return row


def _number(column: str, text: str, marks: dict[str, str]) -> str:
    """In one spelling, so that equal numbers are equal cells. `marks` gathers the decimal marks
    of the table: if it has both, one of them groups digits, and 1,234 could be either."""
    marks.update({mark: text for mark in ".," if mark in text})
    if len(marks) > 1:
        raise InputError(
            f"{column} is {text!r}, and the table has both '.' ({marks['.']}) and "
            f"',' ({marks[',']}) in its numbers; save it without thousands separators"
        )
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or (column in COUNTS and not value.is_integer()):
        raise InputError(f"{column} is {text!r}, not a {'whole ' * (column in COUNTS)}number")
    return f"{value:.15g}"
