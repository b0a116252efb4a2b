#!/usr/bin/env python3
"""Compares two result files case by case: faster, slower, or within noise.

A change counts when it exceeds both --threshold and the noise of the two measurements. The exit
code is 1 if a case is slower, fails, or has lost its result; 2 if the files share no case.
Given one file, it compares the rows that --resume added after an edit with those before them.
"""

from __future__ import annotations

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from command import execute, geometric_mean, list_of, new_parser, print_table, shown
from pairing import (
    CASE_COLUMNS,
    VARIANT_COLUMNS,
    Pair,
    pair_edits,
    pair_up,
    setting,
    shared_columns,
)
from results import COUNTS, FAILED, SETTINGS, InputError, Row, read_results, varying

IGNORABLE = tuple(dict.fromkeys((*CASE_COLUMNS, *VARIANT_COLUMNS)))


class Measurement(NamedTuple):
    speed: float  # NaN if no run has one
    noise_pct: float


def measure(runs: Sequence[Row], column: str) -> Measurement:
    """Where a case was run several times, how far the runs differ is noise too."""
    runs = [row for row in runs if row.timed and not row["disturbed"]]
    speeds = [row.figure(column) for row in runs if row.figure(column) > 0]
    if not speeds:
        return Measurement(math.nan, 0)
    speed = statistics.median(speeds)
    within = statistics.median(float(row["noise_pct"] or 0) for row in runs)
    return Measurement(speed, max(within, 50 * (max(speeds) - min(speeds)) / speed))


def verdict(pair: Pair, old: Measurement, new: Measurement, threshold_pct: float) -> str:
    if any(row["status"] in FAILED for row in pair[1]):
        return "fails"
    if any(
        math.isnan(side.speed) and any(row["disturbed"] for row in runs)
        for side, runs in zip((old, new), pair)
    ):
        return "disturbed"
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


def read_pairs(paths: Sequence[str], column: str, ignored: Sequence[str]) -> tuple[list[Pair], int]:
    """The pairs, and the number of rows that a later source has left out of them."""
    if len(set(paths)) == 1:
        if edits := list(pair_edits(read_results(paths[:1], [column]))):
            return edits, 0
        if len(paths) == 1:
            raise InputError(f"no case of {paths[0]} has rows of two sources; name a second file")
    old, new = (read_results([path], [column]) for path in paths)
    pairs = list(pair_up(old, new, ignored))
    if not any(all(pair) for pair in pairs):
        apart = [
            name
            for name in shared_columns(old + new, ignored)
            if not {setting(row, name) for row in old} & {setting(row, name) for row in new}
        ]
        hint = f"; --ignore {','.join(apart)} pairs them regardless" if apart else ""
        raise InputError(f"the files have no case in common{hint}")
    return pairs, len(old + new) - sum(len(before + after) for before, after in pairs)


def choose_labels(pairs: Sequence[Pair]) -> list[str]:
    """Beside the problem, the columns that tell the lines apart."""
    firsts = [(before or after)[0] for before, after in pairs]
    labels = [
        "kernel",
        "tile",
        *varying(
            [row for pair in pairs for side in pair for row in side], SETTINGS, ("dtype", "layout")
        ),
    ]
    rest = (*VARIANT_COLUMNS, "source_hash")
    return labels + varying(firsts, rest, (*labels, "dtype", "layout", *COUNTS))


def print_notes(pairs: Sequence[Pair], superseded: int) -> None:
    if superseded:
        print(f"Rows left out because a later source of their kernel follows them: {superseded}.")
    if disturbed := sum(
        bool(row["disturbed"]) for before, after in pairs for row in before + after
    ):
        print(f"Rows left out because their timing was disturbed: {disturbed}.")
    states = {
        (before[0]["power"] or "not stated", after[0]["power"] or "not stated")
        for before, after in pairs
        if before and after and after[0]["timing"] != "host"
    }
    for was, now in sorted(states):
        if was != now:
            print(
                f"The power state was {was} and is now {now}, which alone can change a GPU's speed."
            )


def main() -> int:
    parser = new_parser(__doc__)
    add = parser.add_argument
    add("old")
    add("new", nargs="?")
    add("--threshold", type=float, default=3, metavar="PERCENT", help="(%(default)s)")
    add("--relative", action="store_true", help="compare vs_cublas, which clocks affect less")
    add("--ignore", type=list_of(IGNORABLE), default=[], metavar="LIST", help=", ".join(IGNORABLE))
    add("--allow-lost", action="store_true", help="pass although NEW lacks or skips cases of OLD")
    arguments = parser.parse_args()
    if not 0 <= arguments.threshold < math.inf:
        raise InputError("--threshold takes a percentage of 0 or more")

    column = "vs_cublas" if arguments.relative else "gflops"
    paths = [path for path in (arguments.old, arguments.new) if path]
    pairs, superseded = read_pairs(paths, column, arguments.ignore)
    labels = choose_labels(pairs)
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
    print_notes(pairs, superseded)
    if counts["slower"] or counts["fails"] or (counts["lost"] and not arguments.allow_lost):
        return 1
    if all(map(math.isnan, ratios)):
        raise InputError(f"no case has a {column} in both files that can be trusted")
    return 0


if __name__ == "__main__":
    execute(main)
