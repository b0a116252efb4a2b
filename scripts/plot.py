#!/usr/bin/env python3
"""Draws result files, in the picture that suits what varies in them.

bars        one size: a bar for each kernel, tile or type
sizes       speed against size or batch, with cuBLAS and the peak
tiles       a heat map of tiles
roofline    unrelated shapes: speed against operations per byte
scoreboard  the problems of `make scoreboard` or `make workloads` against cuBLAS and their goals
workload    the rows of --workload or --trace: where the time goes
tuning      the rows of --tune: the fastest configurations, and what each parameter does
"""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path

from command import execute, new_parser
from results import InputError, Row, read_results

PICTURES = (
    "tuning",
    "workload",
    "scoreboard",
    "tiles",
    "bars",
    "sizes",
    "roofline",
)  # the most particular first
FORMATS = (".png", ".svg", ".pdf")


def select(rows: list[Row], conditions: Sequence[str]) -> list[Row]:
    for condition in conditions:
        column, _, values = condition.lower().partition("=")
        if not any(column in row.cells for row in rows):
            raise InputError(f"--where {condition}: there is no column called {column}")
        rows = [row for row in rows if row[column].lower() in (values, *values.split(","))]
        if not rows:
            raise InputError(f"--where {condition} leaves no row")
    return rows


def main() -> int:
    parser = new_parser(__doc__)
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE")
    add("-o", "--output", metavar="FILE", help=f"{', '.join(FORMATS)} (the first FILE, as .png)")
    add("-p", "--picture", choices=PICTURES, type=str.lower)
    add("--where", action="append", default=[], metavar="COLUMN=LIST", help="draw only these rows")
    add("--title", help="in place of the picture's own")
    arguments = parser.parse_intermixed_args()

    rows = select(read_results(arguments.files, ["gflops"]), arguments.where)
    if not any(row.timed and row.figure("gflops") > 0 for row in rows):
        raise InputError("no row has a speed, so there is nothing to draw")
    output = Path(arguments.output or Path(arguments.files[0]).with_suffix(".png"))
    if output.suffix.lower() not in FORMATS:
        raise InputError(f"--output: {output} does not end in one of {', '.join(FORMATS)}")
    if not importlib.util.find_spec("matplotlib"):
        raise OSError(
            f"{sys.executable} has no matplotlib; install python3-matplotlib, or "
            "`pip install matplotlib` in a virtual environment"
        )

    # Only now, so that --help and errors need no matplotlib and do not wait for it to load.
    from pictures import canvas

    names = [arguments.picture] if arguments.picture else PICTURES
    modules = (importlib.import_module(f"pictures.{name}") for name in names)
    picture = next(module for module in modules if arguments.picture or module.suits(rows))
    canvas.save(picture.draw(rows), rows, arguments.title, output)
    print(output)
    return 0


if __name__ == "__main__":
    execute(main)
