"""A bar for each kernel, tile or type: the ladder."""

from __future__ import annotations

import math
from collections.abc import Sequence

from matplotlib.axes import Axes

from command import shown
from pictures.canvas import (
    ALARM,
    COLOURS,
    INK,
    MUTED,
    OFF_SCALE,
    TIMES,
    Picture,
    check_count,
    new_figure,
)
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
HEADING = -0.85  # the place of the line above the first bar


def suits(rows: Sequence[Row]) -> bool:
    return len(split_by(rows, COUNTS)) == 1


def write_column(axes: Axes, points: int, heading: str, texts: Sequence[str]) -> None:
    """Figures stand to the right of the panel, clear of its lines."""
    for place, text in [(HEADING, heading), *enumerate(texts)]:
        axes.annotate(
            text,
            (1, place),
            xycoords=axes.get_yaxis_transform(),
            xytext=(points, 0),
            textcoords="offset points",
            ha="right",
            va="center",
            size=9 if place == HEADING else 10,
            color=MUTED if place == HEADING else INK,
        )


def draw_marks(axes: Axes, marks: dict[str, float], right: float, bottom: int) -> None:
    """Each label has a line to itself, so that they cannot collide."""
    for (name, speed), top in zip(marks.items(), (HEADING, HEADING - 0.6)):
        text = f" {name} {figure_text(speed)} "
        if speed > right:
            text += "\N{RIGHTWARDS ARROW}"
        else:
            dashes = ":" if name == "peak" else "--"
            axes.plot([speed] * 2, [top - 0.25, bottom], dashes, color=MUTED, lw=1.1, zorder=0.8)
        side = "right" if speed > right / 5 else "left"
        axes.text(min(speed, right), top, text, ha=side, va="center", size=9, color=MUTED)


def draw_panel(axes: Axes, bars: Bars, rows: Sequence[Row], one_problem: bool) -> None:
    scale = scale_of(rows)
    speeds = [scale.speed(runs) for _, runs in bars]
    ratios = [math.nan if failure(runs) else median(runs, "vs_cublas") for _, runs in bars]
    for place, ((_, runs), speed) in enumerate(zip(bars, speeds)):
        if failure(runs):
            note = plain(f"  {failure(runs)}  {runs[-1]['fault']}")
            axes.text(0, place, note, va="center", size=9, color=ALARM)
        else:
            colour = MUTED if runs[0]["kernel"] == "cublas" else COLOURS[0]
            axes.barh(place, speed, 0.68, color=colour)
    write_column(axes, 44, scale.unit, [figure_text(speed) for speed in speeds])
    if any(ratio > 0 for ratio in ratios):
        texts = [shown(ratio, ("{:.3f}" if ratio < 0.1 else "{:.2f}") + TIMES) for ratio in ratios]
        write_column(axes, 104, "vs cuBLAS", texts)

    marks = {"cuBLAS": scale.cublas(rows), "peak": scale.peak(rows)} if one_problem else {}
    marks = {name: speed for name, speed in marks.items() if speed > 0}
    best = max((speed for speed in speeds if speed > 0), default=max(marks.values(), default=1))
    right = 1.02 * max([best, *(speed for speed in marks.values() if speed <= OFF_SCALE * best)])
    draw_marks(axes, marks, right, len(bars))
    axes.set_yticks(range(len(bars)), [label for label, _ in bars])
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(0, right), ylim=(len(bars) - 0.4, -1.8 if len(marks) > 1 else -1.2))
    axes.spines["left"].set_bounds(-0.6, len(bars) - 0.4)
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
    figure, axes = new_figure(list(problems), 8 if len(bars) == 1 else 6.5, 1.15 + 0.3 * most, 2)
    for panel, own_bars, own_rows in zip(axes, bars, problems.values()):
        draw_panel(panel, own_bars, own_rows, one_problem=not columns)
    return Picture(
        figure, f"Speed of {rows[0]['kernel']}" if len(kernels) == 1 else "Speed by kernel"
    )
