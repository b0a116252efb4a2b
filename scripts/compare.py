#!/usr/bin/env python3
"""Compares two result files case by case: faster, slower, or within noise.

A change counts when it exceeds both --threshold and the noise of the two measurements. The exit
code is 1 if a case is slower, fails, or has lost its result; 2 if the files share no case.
"""

from __future__ import annotations

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from command import execute, geometric_mean, list_of, new_parser, print_table, shown
from results import FAILED, SETTINGS, InputError, Row, grouped, read_results, varying

IGNORABLE = ("kernel", "tile", *SETTINGS)
Pair = tuple[list[Row], list[Row]]  # the old and the new runs of one case; either may be empty


class Measurement(NamedTuple):
    speed: float  # NaN if no run has one
    noise_pct: float


def measure(runs: Sequence[Row], column: str) -> Measurement:
    """Where a case was run several times, how far the runs differ is noise too."""
    speeds = [row.figure(column) for row in runs if row.timed and row[column]]
    if not speeds:
        return Measurement(math.nan, 0)
    speed = statistics.median(speeds)
    within = statistics.median(float(row["noise_pct"] or 0) for row in runs if row.timed)
    return Measurement(speed, max(within, 50 * (max(speeds) - min(speeds)) / speed))


def pair_up(old: Sequence[Row], new: Sequence[Row], columns: Sequence[str]) -> Iterator[Pair]:
    def case(row: Row) -> tuple[str, ...]:
        return tuple(row[name] for name in (*columns, "m", "n", "k", "batch") if name != "tile")

    def by_tile(runs: Sequence[Row]) -> dict[str, list[Row]]:
        return grouped(runs, lambda row: row["tile"] if "tile" in columns else "")

    old_cases, new_cases = grouped(old, case), grouped(new, case)
    for key in {**old_cases, **new_cases}:
        old_runs, new_runs = old_cases.get(key, []), new_cases.get(key, [])
        old_tiles, new_tiles = by_tile(old_runs), by_tile(new_runs)
        if len(old_tiles) == len(new_tiles) == 1:  # the same case, even if it chose another tile
            yield old_runs, new_runs
        else:
            for tile in {**old_tiles, **new_tiles}:
                yield old_tiles.get(tile, []), new_tiles.get(tile, [])


def verdict(pair: Pair, old: Measurement, new: Measurement, threshold_pct: float) -> str:
    if any(row["status"] in FAILED for row in pair[1]):
        return "fails"
    if math.isnan(new.speed):
        return "no figure" if math.isnan(old.speed) else "lost"
    if math.isnan(old.speed):
        return "new"
    margin = 1 + max(threshold_pct, math.hypot(old.noise_pct, new.noise_pct)) / 100
    if new.speed > old.speed * margin:
        return "faster"
    return "slower" if old.speed > new.speed * margin else "within noise"


def cells(runs: Sequence[Row], column: str) -> str:
    return " -> ".join(dict.fromkeys(row[column] for row in runs if row[column]))


def main() -> int:
    parser = new_parser(__doc__)
    add = parser.add_argument
    add("old")
    add("new")
    add("--threshold", type=float, default=3, metavar="PERCENT", help="(%(default)s)")
    add("--relative", action="store_true", help="compare vs_cublas, which clocks affect less")
    add("--ignore", type=list_of(IGNORABLE), default=[], metavar="LIST", help=", ".join(IGNORABLE))
    add("--allow-lost", action="store_true", help="pass although NEW lacks or skips cases of OLD")
    arguments = parser.parse_args()
    if not 0 <= arguments.threshold < math.inf:
        raise InputError("--threshold takes a percentage of 0 or more")

    column = "vs_cublas" if arguments.relative else "gflops"
    old, new = (read_results([path], [column]) for path in (arguments.old, arguments.new))
    columns = [
        name
        for name in IGNORABLE
        if name not in arguments.ignore and all(name in row.cells for row in old + new)
    ]
    pairs = list(pair_up(old, new, columns))
    if not any(all(pair) for pair in pairs):
        apart = [name for name in columns if not {r[name] for r in old} & {r[name] for r in new}]
        hint = f"; --ignore {','.join(apart)} pairs them regardless" if apart else ""
        raise InputError(f"the files have no case in common{hint}")

    labels = ["kernel", "tile", *varying(old + new, SETTINGS, ("dtype", "layout"))]
    template = "{:.3f}x" if arguments.relative else "{:.1f}"
    lines, ratios = [], []
    for pair in pairs:
        before, after = (measure(runs, column) for runs in pair)
        ratios.append(after.speed / before.speed)
        figures = [
            shown(before.speed, template) or cells(pair[0], "status"),
            shown(after.speed, template) or cells(pair[1], "status"),
            shown(ratios[-1] - 1, "{:+.1%}"),
            f"{math.hypot(before.noise_pct, after.noise_pct):.1f}%",
        ]
        runs = pair[0] + pair[1]
        names = [str(runs[0].problem), *(cells(runs, name) for name in labels)]
        lines.append([*names, *figures, verdict(pair, before, after, arguments.threshold)])
    header = ["problem", *labels, f"old {column}", f"new {column}", "change", "noise", "verdict"]
    print_table(header, "<" * (1 + len(labels)) + ">>>><", lines)

    counts = Counter(line[-1] for line in lines)
    print("\n" + ", ".join(f"{count} {name}" for name, count in counts.items()), end="")
    print(shown(geometric_mean(ratios), "; new over old, geometric mean: {:.3f}x"))
    if counts["slower"] or counts["fails"] or (counts["lost"] and not arguments.allow_lost):
        return 1
    if all(map(math.isnan, ratios)):
        raise InputError(f"no case has a {column} in both files")
    return 0


if __name__ == "__main__":
    execute(main)
