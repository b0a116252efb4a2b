"""Where a workload's time goes: a pair of bars for each product, cuBLAS's and the kernel's."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes

from pictures.canvas import ALARM, COLOURS, MUTED, Picture, new_figure
from pictures.series import CONDITIONS, describe, failure, figure_text, panels, plain
from results import COUNTS, InputError, Row, grouped, median, split_by, undisturbed, varying

MOST_BARS = 20


class Cost(NamedTuple):
    label: str
    ours_ms: float  # NaN for no time
    cublas_ms: float
    status: str

    @property
    def weight(self) -> float:
        return next((ms for ms in (self.cublas_ms, self.ours_ms) if ms > 0), 0)


def suits(rows: Sequence[Row]) -> bool:
    return all(row["calls"] for row in rows)


def cost_of(runs: Sequence[Row], columns: Sequence[str]) -> Cost:
    first = runs[0]
    timed = [] if failure(runs) else undisturbed([row for row in runs if row.timed])
    ours, cublas = (
        first.figure("calls") * median(timed, c) / 1e3 for c in ("time_us", "cublas_us")
    )
    label = f"{describe(first, ['tag', 'm', *columns])}  ({first['calls']})"
    return Cost(label, ours, cublas, failure(runs) or first["status"])


def costs_of(rows: Sequence[Row]) -> list[Cost]:
    """The costliest first. Products that differ only in an epilogue have a case_id each."""
    telling = ("batch", *CONDITIONS)
    columns = [name for name in ("dtype", "layout", "batch") if varying(rows, [name])]
    columns += varying(rows, telling, (*COUNTS, *columns))
    products = split_by(rows, (*COUNTS, *telling, "calls", "case_id"))
    return sorted((cost_of(runs, columns) for runs in products), key=lambda c: -c.weight)


def total(times: Sequence[float]) -> float:
    return sum(ms for ms in times if ms > 0) or math.nan


def with_the_rest_as_one(costs: list[Cost]) -> list[Cost]:
    if len(costs) <= MOST_BARS:
        return costs
    rest = costs[MOST_BARS - 1 :]
    ours, cublas = total([c.ours_ms for c in rest]), total([c.cublas_ms for c in rest])
    return [*costs[: MOST_BARS - 1], Cost(f"{len(rest)} more products", ours, cublas, "no time")]


def draw_panel(axes: Axes, costs: Sequence[Cost], kernel: str) -> None:
    sides = [(plain(kernel), COLOURS[0], [cost.ours_ms for cost in costs])]
    if any(cost.cublas_ms > 0 for cost in costs):
        sides.insert(0, ("cuBLAS", MUTED, [cost.cublas_ms for cost in costs]))
    height = 0.8 / len(sides)
    handles = []
    for index, (_, colour, times) in enumerate(sides):
        places = [place - 0.4 + height * (index + 0.5) for place in range(len(costs))]
        handles.append(
            axes.barh(places, [ms if ms > 0 else 0 for ms in times], height, color=colour)
        )
        axes.bar_label(handles[-1], [figure_text(ms) for ms in times], padding=3, size=8)
    for place, cost in enumerate(costs):
        if math.isnan(cost.ours_ms):
            axes.text(0, place, f"  {cost.status}", va="center", size=9, color=ALARM)
    labels = []
    for name, _, times in sides:
        part = (
            ""
            if all((ms > 0) == (c.ours_ms > 0) for ms, c in zip(times, costs))
            else ", where timed"
        )
        labels.append(f" {name}: {figure_text(total(times))} ms in all{part}")
    axes.legend(handles, labels, loc="lower right")
    axes.set_yticks(range(len(costs)), [cost.label for cost in costs])
    axes.tick_params(axis="y", length=0)
    axes.margins(x=0.08)
    axes.set(ylim=(len(costs) + 0.6, -0.6), xlabel="ms for all calls", ylabel="product (calls)")


def draw(rows: Sequence[Row]) -> Picture:
    if not suits(rows):
        raise InputError("some rows have no calls; this picture is for --workload and --trace")
    # A sweep of types repeats every shape, where a workload of mixed types does not.
    by_type = grouped(rows, lambda row: row["dtype"]).values()
    shapes = {frozenset(row.problem[1:] for row in each) for each in by_type}
    columns = ["device", "kernel", "source_hash", "power", "cache", "init", "defines"]
    groups = panels(rows, columns + ["dtype"] * (len(shapes) == 1))
    costs = [with_the_rest_as_one(costs_of(each)) for each in groups.values()]
    figure, axes = new_figure(list(groups), 8.5, 1.4 + 0.38 * max(map(len, costs)), 2)
    for panel, own, each in zip(axes, costs, groups.values()):
        draw_panel(panel, own, each[0]["kernel"])
    return Picture(figure, "Where the time goes")
