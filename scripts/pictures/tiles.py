"""A heat map of a kernel's tiles: rows against columns, or tile against size."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import PowerNorm
from matplotlib.patches import Rectangle

from pictures.canvas import ALARM, COLOURS, INK, MUTED, TIMES, Picture, check_count, new_figure
from pictures.series import CONDITIONS, Scale, failure, figure_text, panels, scale_of, shape_text
from results import COUNTS, InputError, Row, grouped, split_by, varying

PANEL_COLUMNS = (*CONDITIONS, "batch", "kernel", "defines", "tag", "includes", "source_hash")
MOST_LINES = 6  # with more tiles than this, a line for each is harder to read than a map
COLOUR_MAP = matplotlib.colormaps["YlGnBu"]
SHADE = PowerNorm(2, 0, 100)  # most of the colours go to the tiles near the best


def with_tile_sides(rows: Sequence[Row]) -> list[Row]:
    """The rows that have a tile, with its sides as columns of their own."""
    found = []
    for row in rows:
        if sides := re.findall(r"\d+", row["tile"]):
            m, n, k = (*(sides * 2 if len(sides) == 1 else sides), "")[:3]
            cells = {"tile M": m, "tile N": n, "tile K": k, "size": shape_text(row)}
            found.append(Row(row.cells | cells))
    return found


def suits(rows: Sequence[Row]) -> bool:
    sweeps = split_by(with_tile_sides(rows), (*PANEL_COLUMNS, *COUNTS))
    if len(split_by(rows, COUNTS)) > 1:
        return any(len(split_by(sweep, ["tile"])) > MOST_LINES for sweep in sweeps)
    return any(map(fills_a_grid, sweeps))


def fills_a_grid(sweep: Sequence[Row]) -> bool:
    """Square tiles alone, or a few scattered ones, are clearer as bars."""
    sides = ["tile M", "tile N", *varying(sweep, ["tile K"], ["tile M", "tile N"])]
    counts = [len({row[side] for row in sweep} - {""}) for side in sides]
    return min(counts[:2]) > 1 and len(split_by(sweep, sides)) >= 0.6 * math.prod(counts)


def in_order(rows: Sequence[Row], column: str) -> list[str]:
    texts = {row[column] for row in rows}
    return sorted(texts, key=lambda text: [int(side) for side in re.findall(r"\d+", text)])


def best_speed(rows: Sequence[Row], scale: Scale) -> float:
    speeds = (scale.speed(runs) for runs in split_by(rows, ["tile"]))
    return max((speed for speed in speeds if speed > 0), default=math.nan)


def draw_panel(axes: Axes, rows: Sequence[Row], rivals: Sequence[Row], x: str, y: str) -> None:
    """A cell's colour is its share of the best speed among the rivals of the same size."""
    scale = scale_of(rivals)
    across, down = in_order(rivals, x), in_order(rivals, y)
    by_size = grouped(rivals, lambda row: row["size"])
    best = {size: best_speed(runs, scale) for size, runs in by_size.items()}
    for runs in split_by(rows, (x, y)):
        column, line = across.index(runs[0][x]), down.index(runs[0][y])
        share = scale.speed(runs) / best[runs[0]["size"]]
        if share > 0:
            text, fill = figure_text(scale.speed(runs)), COLOUR_MAP(SHADE(100 * share))
            ink = "white" if share > 0.73 else INK
        else:
            text, ink = (failure(runs), ALARM) if failure(runs) else ("skipped", MUTED)
            fill = (0.96, 0.96, 0.96, 1)
        edge = COLOURS[1] if share == 1 else "none"
        corner = (column - 0.47, line - 0.46)
        axes.add_patch(Rectangle(corner, 0.94, 0.92, facecolor=fill, edgecolor=edge, linewidth=2.5))
        weight = "bold" if share == 1 else "normal"
        axes.text(column, line, text, color=ink, size=9, weight=weight, ha="center", va="center")
    axes.set_xticks(range(len(across)), [shortened(label) for label in across])
    axes.set_yticks(range(len(down)), down)
    axes.set(xlim=(-0.5, len(across) - 0.5), ylim=(len(down) - 0.5, -0.5), xlabel=x, ylabel=y)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def shortened(size: str) -> str:
    sides = size.split(TIMES)
    return sides[0] if len(set(sides)) == 1 else f"\n{TIMES}".join(sides)


def draw(rows: Sequence[Row]) -> Picture:
    rows = with_tile_sides(rows)
    if not rows:
        raise InputError("no row has a tile")
    x, y = ("size", "tile") if varying(rows, ["size"]) else ("tile N", "tile M")
    maps = []
    for title, rivals in panels(rows, PANEL_COLUMNS).items():
        # A tile that was refused may have no K, which is no reason for a panel of its own.
        steps = varying([row for row in rivals if row["tile K"]], ["tile K"], (x, y))
        for step in in_order(rivals, "tile K") if steps else [None]:
            if step != "":
                own = [row for row in rivals if step is None or row["tile K"] in (step, "")]
                maps.append(
                    (", ".join(filter(None, [title, step and f"tile K {step}"])), own, rivals)
                )
    across, down = (max(len(in_order(rivals, name)) for _, _, rivals in maps) for name in (x, y))
    check_count(max(across, down), 64, "cells a side")
    width, height = 1.5 + 0.75 * across, 1.1 + (0.3 if y == "tile" else 0.55) * down
    figure, axes = new_figure([title for title, _, _ in maps], width, height)
    for panel, (_, own, rivals) in zip(axes, maps):
        draw_panel(panel, own, rivals, x, y)
        panel.set_title(scale_of(rivals).unit, loc="right", size=9, color=MUTED)
    shares = ScalarMappable(SHADE, COLOUR_MAP)
    bar = figure.colorbar(shares, ax=axes, label="% of the best tile's speed", aspect=30)
    bar.set_ticks([0, 40, 60, 80, 90, 100])
    bar.ax.spines[:].set_visible(False)
    kernel = "" if varying(rows, ["kernel"]) else f" of {rows[0]['kernel']}"
    return Picture(figure, f"Speed{kernel} by tile")
