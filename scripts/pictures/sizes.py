"""Speed against size or batch: a line for each kernel, with cuBLAS and the peak."""

from __future__ import annotations

import math
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from pictures.canvas import (
    ALARM,
    INK,
    MUTED,
    OFF_SCALE,
    Picture,
    add_legend,
    label_log_axis,
    new_figure,
    style_of,
)
from pictures.series import CONDITIONS, failure, figure_text, panels, scale_of, series
from results import COUNTS, InputError, Row, grouped, split_by, varying

SIDES = ("m", "n", "k")


def swept(rows: Sequence[Row]) -> list[str]:
    """The sides that change, or else the batch."""
    return [side for side in SIDES if varying(rows, [side])] or ["batch"]


def suits(rows: Sequence[Row]) -> bool:
    """Whether the shapes lie along a line, and each panel would have several of them."""
    shapes = sorted({tuple(int(row[name]) for name in swept(rows)) for row in rows})
    rising = all(a < b for pair in zip(shapes, shapes[1:]) for a, b in zip(*pair))
    return rising and any(len(split_by(each, COUNTS)) > 1 for each in panels_of(rows).values())


def panels_of(rows: Sequence[Row]) -> dict[str, list[Row]]:
    return panels(rows, [*CONDITIONS, *varying(rows, ["batch"], swept(rows))])


def axis_name(rows: Sequence[Row]) -> str:
    sides = swept(rows)
    if sides == ["batch"]:
        return "batch"
    equal = [side for side in sides if all(row[side] == row[sides[0]] for row in rows)]
    name = " = ".join(equal).upper()
    shown = [side for side in SIDES[: 2 if rows[0]["op"] == "add" else 3] if side not in equal]
    rest = [
        f"{s.upper()} grows too" if s in sides else f"{s.upper()} = {rows[0][s]}" for s in shown
    ]
    return f"{name}   ({', '.join(rest)})" if rest else name


def draw_panel(
    axes: Axes, rows: Sequence[Row], column: str, seen: list[str], legend: dict[str, Artist]
) -> None:
    def by_size(some: Sequence[Row]) -> dict[int, list[Row]]:
        return dict(sorted(grouped(some, lambda row: int(row[column])).items()))

    scale, sizes = scale_of(rows), by_size(rows)
    dot = 4 if len(sizes) <= 40 else 2
    for label, runs in series([row for row in rows if row["kernel"] != "cublas"]):
        colour, marker = style_of(label, seen)
        points = by_size(runs)
        speeds = [scale.speed(each) for each in points.values()]
        (legend[label],) = axes.plot(
            list(points), speeds, color=colour, marker=marker, markersize=dot, zorder=3
        )
        if failed := [size for size, each in points.items() if failure(each)]:
            (legend[f"{label}: failed"],) = axes.plot(
                failed, [0] * len(failed), "x", color=ALARM, mew=2, clip_on=False, zorder=4
            )
    cublas = [scale.cublas(each) for each in sizes.values()]
    if not all(map(math.isnan, cublas)):
        (legend["cuBLAS"],) = axes.plot(list(sizes), cublas, "--.", color=INK, lw=1.2, ms=dot)
    peak = scale.peak(rows)
    if peak > OFF_SCALE * axes.dataLim.ymax:
        axes.set_title(
            f"peak {figure_text(peak)} \N{UPWARDS ARROW}", loc="right", size=9, color=MUTED
        )
    elif peak > 0:
        legend["peak"] = axes.axhline(peak, color=MUTED, linestyle=":", linewidth=1.2)

    ordered = list(sizes)
    steps = [after - before for before, after in zip(ordered, ordered[1:])]
    if steps and steps[-1] >= 4 * steps[0]:  # a sweep by a factor
        axes.set_xscale("log", base=2)
        label_log_axis(axes.xaxis, 2)
    axes.set_ylim(bottom=0)
    axes.set_ylabel(scale.unit)
    axes.grid(axis="y")


def draw(rows: Sequence[Row]) -> Picture:
    if not suits(rows):
        raise InputError("the shapes are not one rising series; try --picture roofline or bars")
    groups = panels_of(rows)
    figure, axes = new_figure(list(groups), *((7.5, 4.2) if len(groups) == 1 else (4.6, 3.1)))
    seen: list[str] = []
    legend: dict[str, Artist] = {}
    for panel, each in zip(axes, groups.values()):
        draw_panel(panel, each, swept(rows)[0], seen, legend)
        panel.set_xlabel(axis_name(rows))
    add_legend(figure, legend)
    return Picture(figure, f"Speed against {'batch' if swept(rows) == ['batch'] else 'size'}")
