"""Each problem of a board as a bar from cuBLAS's speed, with its goal."""

from __future__ import annotations

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from boards import Score, board_of, read_goals, score
from command import geometric_mean, shown
from pictures.canvas import ALARM, COLOURS, FAINT, INK, MUTED, TIMES, Picture, new_figure
from pictures.series import figure_text, scale_of
from results import InputError, Row, varying

Groups = dict[str, list[Score]]


def suits(rows: Sequence[Row]) -> bool:
    """Whether one kernel ran nothing but a board's problems, each in one way, and all of some
    group."""
    goals = read_goals(board_of(rows))
    if not all(any(goal.takes(row) for goal in goals) for row in rows):
        return False
    if any(varying(rows, [name]) for name in ("kernel", "device", "power")):
        return False
    try:
        groups = score(goals, rows).values()
    except InputError:
        return False
    return any(all(each.runs for each in group) for group in groups)


def ratio(each: Score) -> float:
    return each.figure("vs_cublas") if each.goal.ratio > 0 else math.nan


def draw_score(axes: Axes, place: float, each: Score) -> None:
    value, right, ink = ratio(each), 1.0, INK
    if value > 0:
        axes.barh(place, value - 1, 0.72, left=1, color=COLOURS[0 if value >= 1 else 5])
        text, right = f"{value:.2f}", max(value, each.goal.ratio)
    elif each.status == "ok":
        scale = scale_of(each.runs)
        text = f"{figure_text(scale.speed(each.runs))} {scale.unit}"
        text += shown(each.share_of_goal, ", {:.0%} of its goal")
    else:
        text, ink = each.status, MUTED if each.status == "missing" else ALARM
    if value > 0:
        axes.plot(each.goal.ratio, place, "D", color="white", mec=INK, ms=3.5, mew=0.7, zorder=3)
    axes.text(max(right, 1) * 1.06, place, text, va="center", size=8.5, color=ink)


def draw_panel(axes: Axes, groups: Groups, lines: int) -> None:
    labels: dict[float, str] = {}
    place = 0.0
    for name, scores in groups.items():
        mean = shown(geometric_mean(map(ratio, scores)), f"  {{:.2f}}{TIMES}")
        axes.text(
            -0.012,
            place,
            name + mean,
            transform=axes.get_yaxis_transform(),
            ha="right",
            va="center",
            weight="bold",
        )
        for each in scores:
            place += 1
            labels[place] = str(each.goal).replace("x", TIMES)
            draw_score(axes, place, each)
        place += 2
    axes.set_yticks(list(labels), list(labels.values()), size=8.5)
    axes.set_ylim(lines - 1, -1)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.axvline(1, color=INK, linewidth=0.8)
    axes.grid(axis="x", color=FAINT)
    axes.set_xlabel("speed over cuBLAS's   (\N{WHITE DIAMOND} goal)")


def count_lines(groups: Groups) -> int:
    return sum(len(scores) + 2 for scores in groups.values())


def draw(rows: Sequence[Row]) -> Picture:
    board = board_of(rows)
    groups = score(read_goals(board), rows)
    columns: list[Groups] = [{}]
    for name, scores in groups.items():
        if count_lines(columns[-1]) + len(scores) / 2 > max(count_lines(groups) / 2, 25):
            columns.append({})
        columns[-1][name] = scores
    lines = max(map(count_lines, columns))
    width = 4 + 0.07 * max(34, *(len(str(s.goal)) for group in groups.values() for s in group))
    figure, axes = new_figure([""] * len(columns), width, 0.6 + 0.19 * lines)

    scores = [each for group in groups.values() for each in group]
    ratios = [ratio(each) for each in scores if ratio(each) > 0]
    ends = [0.9, 2, *ratios, *(each.goal.ratio for each in scores if each.goal.ratio > 0)]
    ticks = [2.0**power for power in range(-12, 13)]
    for panel, own in zip(axes, columns):
        panel.set_xscale("log")
        draw_panel(panel, own, lines)
        panel.set_xticks(
            ticks, [f"{tick:.2g}{TIMES}" if tick < 1 else f"{tick:.0f}{TIMES}" for tick in ticks]
        )
        panel.xaxis.set_minor_locator(NullLocator())
        panel.set_xlim(min(ends) / 1.1, max(ends) * 1.7)
    summary = f": {{:.2f}}{TIMES} cuBLAS in geometric mean over {len(ratios)} problems"
    return Picture(figure, board.capitalize() + shown(geometric_mean(ratios), summary))
