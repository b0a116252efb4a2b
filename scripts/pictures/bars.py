"""A bar for each kernel, tile or type: the ladder."""

from __future__ import annotations

import math
from collections.abc import Sequence

from matplotlib.axes import Axes

from command import shown
from pictures.canvas import ALARM, COLOURS, INK, MUTED, TIMES, Picture, check_count, new_figure
from pictures.series import (
    CONDITIONS,
    describe,
    failure,
    figure_text,
    panels,
    plain,
    scale_of,
    series,
)
from results import COUNTS, Row, median, split_by, varying

Bars = list[tuple[str, list[Row]]]


def suits(rows: Sequence[Row]) -> bool:
    return len(split_by(rows, COUNTS)) == 1


def draw_panel(axes: Axes, bars: Bars, rows: Sequence[Row], one_problem: bool) -> None:
    scale = scale_of(rows)
    speeds = [scale.speed(runs) for _, runs in bars]
    for place, ((_, runs), speed) in enumerate(zip(bars, speeds)):
        is_cublas = runs[0]["kernel"] == "cublas"
        if math.isnan(speed):
            note = plain(f"{failure(runs)}  {runs[-1]['fault']}")
        else:
            axes.barh(place, speed, 0.68, color=MUTED if is_cublas else COLOURS[0])
            ratio = math.nan if is_cublas else median(runs, "vs_cublas")
            note = figure_text(speed) + shown(ratio, f"   {{:.{2 + (ratio < 0.1)}f}}{TIMES} cuBLAS")
        axes.annotate(
            note,
            (speed if speed > 0 else 0, place),
            xytext=(5, 0),
            textcoords="offset points",
            va="center",
            size=9,
            color=INK if speed > 0 else ALARM,
            bbox={"facecolor": "white", "linewidth": 0, "pad": 1},
        )
    right = 1.33 * max((speed for speed in speeds if speed > 0), default=1)
    if one_problem:
        marks = [
            ("cuBLAS", scale.cublas(rows), "--", "right"),
            ("peak", scale.peak(rows), ":", "left"),
        ]
        for name, speed, dashes, side in marks:
            if speed > 0:
                axes.axvline(speed, color=MUTED, linestyle=dashes, linewidth=1.1, zorder=0.8)
                text = f" {name} {figure_text(speed)} "
                axes.text(speed, -0.85, text, ha=side, va="center", size=9, color=MUTED)
                right = max(right, 1.16 * speed)
    axes.set_yticks(range(len(bars)), [label for label, _ in bars])
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(0, right), ylim=(len(bars) - 0.4, -1.2 if one_problem else -0.6))
    axes.set_xlabel(scale.unit)


def label_bars(rows: Sequence[Row], columns: Sequence[str]) -> Bars:
    """A bar for each series in each problem. `auto` says what it ran."""
    bars = []
    for problem in split_by(rows, columns):
        for label, runs in series(problem):
            chosen = runs[0]["chosen"]
            ran = f" ({plain(chosen)})" if chosen not in ("", runs[0]["kernel"]) else ""
            bars.append((describe(runs[0], columns) + ran if columns else label + ran, runs))
    return bars


def draw(rows: Sequence[Row]) -> Picture:
    rows = [row for row in rows if row["status"] != "skipped"]
    problems = panels(rows, (*CONDITIONS, *COUNTS))
    kernels = {row["kernel"] for row in rows}
    columns: list[str] = []
    if len(kernels) == 1 and all(len(series(each)) == 1 for each in problems.values()):
        problems, columns = {"": rows}, varying(rows, (*CONDITIONS, *COUNTS))
    bars = [label_bars(each, columns) for each in problems.values()]
    most = max(map(len, bars))
    check_count(most, 100, "bars")
    figure, axes = new_figure(list(problems), 8 if len(bars) == 1 else 6.5, 1 + 0.3 * most, 2)
    for panel, own_bars, own_rows in zip(axes, bars, problems.values()):
        draw_panel(panel, own_bars, own_rows, one_problem=not columns)
    return Picture(
        figure, f"Speed of {rows[0]['kernel']}" if len(kernels) == 1 else "Speed by kernel"
    )
