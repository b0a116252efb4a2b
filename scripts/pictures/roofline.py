"""Speed against operations per byte, under the roof that bandwidth and the peak make."""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from pictures.canvas import INK, MUTED, Picture, add_legend, label_log_axis, new_figure, style_of
from pictures.series import Scale, figure_text, panels, plain, scale_of
from results import InputError, Row, grouped


def suits(rows: Sequence[Row]) -> bool:
    return True


def intensity(row: Row) -> float:
    return row.figure("gflops") / row.figure("gbps")


def label(axes: Axes, text: str, x: float, y: float) -> None:
    axes.annotate(
        text, (x, y), (-2, 4), textcoords="offset points", ha="right", size=9, color=MUTED
    )


def draw_roof(axes: Axes, rows: Sequence[Row], scale: Scale) -> None:
    peak, bandwidth = scale.peak(rows), Scale("gbps", scale.divisor, "").peak(rows)
    left, right = min(map(intensity, rows)) / 2, max(map(intensity, rows)) * 2
    if peak > 0 and bandwidth > 0:
        ridge = peak / bandwidth
        left, right = min(left, ridge / 32), max(right, ridge * 8)
        axes.plot([left, ridge, right], [left * bandwidth, peak, peak], color=INK, linewidth=1.3)
        middle = (left * ridge) ** 0.5
        label(axes, f"{bandwidth * scale.divisor:.0f} GB/s", middle, middle * bandwidth)
    elif peak > 0:
        axes.axhline(peak, color=INK, linewidth=1.3)
    if peak > 0:
        label(axes, f"peak {figure_text(peak)}", right, peak)
    axes.set_xlim(left, right)


def draw_panel(axes: Axes, rows: Sequence[Row], seen: list[str], legend: dict[str, Artist]) -> None:
    scale = scale_of(rows, for_roofline=True)
    axes.set(xscale="log", yscale="log", xlabel="operations per byte", ylabel=scale.unit)
    by_kernel = grouped(rows, lambda row: plain(row["chosen"] or row["kernel"]))
    for label, runs in by_kernel.items():
        colour, marker = style_of(label, seen)
        points = [intensity(row) for row in runs], [scale.speed([row]) for row in runs]
        (legend[label],) = axes.plot(
            *points, marker, color=colour, ms=5.5, mec="white", mew=0.4, zorder=3
        )
    rated = [row for row in rows if row["kernel"] != "cublas" and row.figure("vs_cublas") > 0]
    if rated:
        points = [intensity(row) for row in rated], [scale.cublas([row]) for row in rated]
        (legend["cuBLAS"],) = axes.plot(*points, "o", color=MUTED, mfc="none", ms=4.5, mew=0.8)
    draw_roof(axes, rows, scale)
    axes.margins(y=0.1)
    label_log_axis(axes.xaxis)
    label_log_axis(axes.yaxis)
    axes.grid()


def draw(rows: Sequence[Row]) -> Picture:
    rows = [row for row in rows if row.timed and row.figure("gbps") > 0 < row.figure("gflops")]
    if not rows:
        raise InputError("a roofline needs the gbps column; try --picture bars")
    groups = panels(rows, ("device", "dtype", "power"))
    figure, axes = new_figure(list(groups), *((7.5, 4.8) if len(groups) == 1 else (4.2, 3.3)))
    seen: list[str] = []
    legend: dict[str, Artist] = {}
    for panel, each in zip(axes, groups.values()):
        draw_panel(panel, each, seen, legend)
    add_legend(figure, legend)
    return Picture(figure, "Roofline")
