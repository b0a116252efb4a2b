"""A search of --tune: its fastest configurations, and what each parameter does."""

from __future__ import annotations

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from pictures import bars
from pictures.canvas import ALARM, COLOURS, MUTED, Picture, blank_figure, check_count
from pictures.series import CONDITIONS, Scale, failure, panels, plain, scale_of
from results import COUNTS, InputError, Row, grouped, split_by, varying

MOST_BARS, MOST_SEARCHES, MOST_LABELS, ACROSS = 10, 6, 12, 5
RANKING_INCHES, EFFECT_INCHES = 4.2, 2.4

Runs = list[Row]  # of one configuration


def suits(rows: Sequence[Row]) -> bool:
    return all(row["tune"] for row in rows)


def values_of(row: Row) -> dict[str, str]:
    return dict(pair.partition("=")[::2] for pair in row["tune"].split())


def configurations(rows: Sequence[Row], scale: Scale) -> list[Runs]:
    """In gemmbench's order: those with a final come first, and then the fastest."""
    ran = [row for row in rows if row["status"] != "skipped"]
    found = [
        runs if failure(runs) else [row for row in runs if row["round"] == "final"] or runs
        for runs in split_by(ran, ["tune", *varying(ran, ["tile"], ["tune"])])
    ]
    return sorted(
        found,
        key=lambda runs: (
            (2, 0) if failure(runs) else (runs[0]["round"] != "final", -scale.speed(runs))
        ),
    )


def draw_ranking(axes: Axes, ranked: Sequence[Runs], rows: Sequence[Row]) -> None:
    names = varying_names(rows)
    has_tiles = len(ranked) > len({runs[0]["tune"] for runs in ranked})
    labelled = []
    for runs in ranked[:MOST_BARS]:
        values = values_of(runs[0])
        words = [f"{name}={value}" for name, value in values.items() if name in names or not names]
        words += [f"tile {runs[0]['tile']}"] * has_tiles
        words += ["(rough)"] * (runs[0]["round"] == "heat" and not failure(runs))
        labelled.append((plain(" ".join(words), 72), runs))
    bars.draw_panel(axes, labelled, rows, one_problem=True)


def in_order(values: set[str]) -> list[str]:
    """Whole numbers by size, and then the others."""
    return sorted(
        values, key=lambda v: (int(v) if v.removeprefix("-").isdecimal() else math.inf, v)
    )


def varying_names(rows: Sequence[Row]) -> dict[str, list[str]]:
    """The parameters that have several values, with those."""
    seen: dict[str, set[str]] = {}
    for row in rows:
        for name, value in values_of(row).items():
            seen.setdefault(name, set()).add(value)
    return {name: in_order(values) for name, values in seen.items() if len(values) > 1}


def draw_effect(
    axes: Axes, name: str, values: list[str], ranked: Sequence[Runs], scale: Scale
) -> None:
    """A dot for each configuration, spread sideways, and a line through the best."""
    best = []
    for place, value in enumerate(values):
        own = [runs for runs in ranked if values_of(runs[0]).get(name) == value]
        speeds = [scale.speed(runs) for runs in own if not failure(runs)]
        places = [place + 0.5 * ((0.5 + 0.618 * i) % 1 - 0.5) for i in range(len(speeds))]
        axes.plot(places, speeds, ".", color=MUTED, alpha=0.45, ms=4, mew=0)
        if len(speeds) < len(own):
            axes.plot(place, 0, "x", color=ALARM, clip_on=False)
        best.append(max(speeds, default=math.nan))
    axes.plot(best, "o-", color=COLOURS[0], ms=4.5)
    step = math.ceil(len(values) / MOST_LABELS)
    axes.set_xticks(range(0, len(values), step), [plain(value, 12) for value in values[::step]])
    axes.set(xlabel=plain(name, 24), xlim=(-0.5, len(values) - 0.5))
    axes.grid(axis="y")


def effect_lines(rows: Sequence[Row]) -> int:
    return math.ceil(len(varying_names(rows)) / ACROSS)


def draw_search(figure: FigureBase, title: str, rows: Sequence[Row]) -> None:
    scale, names = scale_of(rows), varying_names(rows)
    ranked = configurations(rows, scale)
    heights = [RANKING_INCHES, EFFECT_INCHES * effect_lines(rows) or 0.01]
    parts = figure.subfigures(2, 1, squeeze=False, height_ratios=heights, facecolor="none")
    top, bottom = parts.flat
    ranking = top.add_subplot(title=title)
    draw_ranking(ranking, ranked, rows)
    if not names:
        return
    bottom.suptitle("Each configuration by parameter; the line joins the fastest", size=10.5)
    first = None
    for index, (name, values) in enumerate(names.items()):
        axes = bottom.add_subplot(
            effect_lines(rows), min(len(names), ACROSS), index + 1, sharey=first
        )
        first = first or axes
        draw_effect(axes, name, values, ranked, scale)
        if index % ACROSS:
            axes.tick_params(labelleft=False)
        else:
            axes.set_ylabel(scale.unit)
    if first:
        first.set_ylim(0, 1.04 * first.get_ylim()[1])


def draw(rows: Sequence[Row]) -> Picture:
    if not suits(rows):
        raise InputError("some rows were not tuned; this picture is for --tune")
    searches = panels(rows, ("kernel", "source_hash", *CONDITIONS, *COUNTS))
    check_count(len(searches), MOST_SEARCHES, "searches")
    heights = [RANKING_INCHES + EFFECT_INCHES * effect_lines(each) for each in searches.values()]
    figure = blank_figure(10, sum(heights))
    parts = figure.subfigures(
        len(searches), 1, squeeze=False, height_ratios=heights, facecolor="none"
    )
    for part, (title, own) in zip(parts.flat, searches.items()):
        draw_search(part, title, own)
    kernels = list(grouped(rows, lambda row: row["kernel"]))
    return Picture(figure, f"Tuning {kernels[0]}" if len(kernels) == 1 else "Tuning")
