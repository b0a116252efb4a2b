"""Sorts rows into panels and series, and names them."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from command import shown
from results import (
    COUNTS,
    DEFAULTS,
    FAILED,
    LEADS_AND_STRIDES,
    OFFSETS,
    SETTINGS,
    Row,
    grouped,
    median,
    split_by,
    undisturbed,
    varying,
)

# A change in one of these changes cuBLAS's speed or the peak too, so it takes another panel.
CONDITIONS = (
    "device",
    "input_a",
    "input_b",
    *(name for name in SETTINGS if name not in ("defines", "tune")),
)
# These may merely follow the size, and then are no reason for another panel.
FOLLOWERS = (*LEADS_AND_STRIDES, "input_a", "input_b", "input_hash", "arguments")
# A change in one of these makes another series of the same kernel.
VARIANTS = (
    "tune",
    "tile",
    "defines",
    "block",
    "tag",
    "grid",
    "smem",
    "args",
    "includes",
    "source_hash",
)
LONGEST_LABEL = 48


class Scale(NamedTuple):
    """The measure of speed that suits some rows."""

    column: str
    divisor: float
    unit: str

    def speed(self, runs: Sequence[Row]) -> float:
        """NaN unless the case passed every time."""
        timed = undisturbed([row for row in runs if row.timed])
        return math.nan if failure(runs) else median(timed, self.column) / self.divisor

    def cublas(self, rows: Sequence[Row]) -> float:
        if own := [row for row in rows if row["kernel"] == "cublas"]:
            return self.speed(own)
        rated = [row for row in rows if row.timed and row.figure("vs_cublas") > 0]
        speeds = [self.speed([row]) / row.figure("vs_cublas") for row in rated]
        return statistics.median(speeds) if speeds else math.nan

    def peak(self, rows: Sequence[Row]) -> float:
        peaks = [row.figure(f"peak_{self.column}") for row in rows]
        return max((peak for peak in peaks if peak > 0), default=math.nan) / self.divisor


def scale_of(rows: Sequence[Row], for_roofline: bool = False) -> Scale:
    if not for_roofline and all(row["op"] == "add" and "gbps" in row.cells for row in rows):
        return Scale("gbps", 1, "GB/s")
    unit = "OP/s" if all(row["dtype"][:1] in "iu" for row in rows) else "FLOP/s"
    if any(row.figure("peak_gflops" if for_roofline else "gflops") >= 1000 for row in rows):
        return Scale("gflops", 1000, f"T{unit}")
    return Scale("gflops", 1, f"G{unit}")


def failure(runs: Sequence[Row]) -> str:
    return next((row["status"] for row in runs if row["status"] in FAILED), "")


def figure_text(value: float) -> str:
    return shown(value, "{:.0f}" if value >= 99.95 else "{:#.3g}")


def plain(text: str, longest: int = LONGEST_LABEL) -> str:
    """On one line, and shortened in the middle."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"


def shape_text(row: Row) -> str:
    sides = [row["m"], row["n"]] + ([] if row["op"] == "add" else [row["k"]])
    return "\N{MULTIPLICATION SIGN}".join(sides)


def describe(row: Row, columns: Sequence[str]) -> str:
    words = []
    for column in columns:
        if column in ("m", "n", "k"):
            words.append(shape_text(row))
        elif column in ("device", "op", "dtype", "layout", "kernel", "defines", "tune", "tag"):
            words.append(row[column])
        elif row[column] and column.endswith("_hash"):
            words.append(f"{column.removesuffix('_hash')} {row[column][:8]}")
        elif row[column]:
            name = column.removesuffix("_imag")
            words.append(f"{name} {row.as_option(name)}")
        elif column in (*FOLLOWERS, "power", "epilogue", "groups", "scales", "sum"):
            words.append(f"no {column} given")
    return ", ".join(plain(word) for word in dict.fromkeys(words) if word)


def panels(rows: Sequence[Row], columns: Sequence[str]) -> dict[str, list[Row]]:
    """The rows under each title. The `cpu` kernel joins the panel of the GPU that it ran beside."""
    devices = varying(rows, ["device"], ["kernel"])
    followers = [
        name
        for name in FOLLOWERS
        if all(row[name] for row in rows) and not varying(rows, [name], COUNTS)
    ]
    found = varying(
        rows, [name for name in columns if (name != "device" or devices) and name not in followers]
    )
    return {describe(group[0], found): group for group in split_by(rows, found)}


def series(rows: Sequence[Row], given: Sequence[str] = COUNTS) -> list[tuple[str, list[Row]]]:
    """Labelled rows for each kernel, and for each tile or tag where it has several for a shape."""
    found = []
    for runs in grouped(rows, lambda row: row["kernel"]).values():
        columns = ["kernel", *varying(runs, VARIANTS, given)]
        found += [(describe(group[0], columns), group) for group in split_by(runs, columns)]
    return found


def common_facts(rows: Sequence[Row]) -> str:
    """What all the rows share, leaving out defaults."""
    defaults = DEFAULTS | {"alpha": "1", "beta": "0", "init": "uniform", "cache": "cold"}
    defaults |= {"layout": "", "power": "burst"}
    rows = [row for row in rows if row["kernel"] != "cpu"] or rows
    one_shape = len(split_by(rows, ("m", "n", "k"))) == 1
    columns = ["op", "dtype", "m", "batch", "layout", "alpha", "beta", "init", "cache", "order"]
    columns += ["alpha_imag", "beta_imag", "groups", "scales", "sum"]
    columns += ["epilogue", *LEADS_AND_STRIDES, *OFFSETS, "power", "input_a", "input_b", "device"]
    shared = [
        column
        for column in columns
        if (one_shape if column == "m" else not varying(rows, [column]))
        and rows[0][column] not in ("", defaults.get(column))
    ]
    return describe(rows[0], shared)
