"""The look that all pictures share: figures, panels, colours, axes, titles and footnotes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from pictures.series import common_facts, plain
from results import InputError, Row

# The first six are Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C6D31", "#7B61B8")
MARKERS = "osD^vPX"
INK, MUTED, FAINT, ALARM = "#222222", "#6B6B6B", "#E6E6E6", "#C0182B"
MOST_PANELS = 36
OFF_SCALE = 4  # a peak this many times the best speed would flatten the picture, so is only named
TIMES = "\N{MULTIPLICATION SIGN}"
HEAD_INCHES, FOOT_INCHES = 0.72, 0.28

if matplotlib.__version_info__ < (3, 6):
    raise OSError(f"the pictures need matplotlib 3.6 or later, not {matplotlib.__version__}")

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # a $ in a tag or a file name is only a $
        "font.size": 10,
        "text.color": INK,
        "axes.titlesize": 10.5,
        "axes.titlelocation": "left",
        "axes.edgecolor": MUTED,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": FAINT,
        "xtick.color": MUTED,
        "ytick.color": MUTED,
        "xtick.labelcolor": INK,
        "ytick.labelcolor": INK,
        "legend.frameon": False,
        "savefig.dpi": 160,
        "svg.fonttype": "none",
    }
)


class Picture(NamedTuple):
    figure: Figure
    title: str


def blank_figure(width: float, height: float) -> Figure:
    """The height leaves out the title and the footnote."""
    figure = Figure(figsize=(width, height + HEAD_INCHES + FOOT_INCHES))
    lay_out(figure, 0)
    return figure


def new_figure(
    titles: Sequence[str], width: float, height: float, most_across: int = 4
) -> tuple[Figure, list[Axes]]:
    """A panel for each title. The sizes are those of one panel, in inches."""
    check_count(len(titles), MOST_PANELS, "panels")
    across = min(most_across, math.ceil(math.sqrt(len(titles))))
    down = math.ceil(len(titles) / across)
    figure = blank_figure(max(width * across, 7), height * down)
    axes = [figure.add_subplot(down, across, i + 1) for i in range(len(titles))]
    for panel, title in zip(axes, titles):
        panel.set_title(title)
    return figure, axes


def lay_out(figure: Figure, legend_inches: float) -> None:
    """Keeps the panels clear of the title, the footnote and the legend."""
    width, height = figure.get_size_inches()
    body = 0.98 - legend_inches / width, 1 - (HEAD_INCHES + FOOT_INCHES) / height
    rect = (0.01, FOOT_INCHES / height, *body)
    figure.set_layout_engine("constrained", rect=rect, w_pad=0.1, h_pad=0.08)


def check_count(count: int, most: int, what: str) -> None:
    if count > most:
        raise InputError(
            f"that would take {count} {what}, and {most} is the most that can be read; "
            "choose some rows, as with --where dtype=f32, or another --picture"
        )


def style_of(label: str, seen: list[str]) -> tuple[str, str]:
    """A colour and a marker that stay with the label from panel to panel."""
    if label not in seen:
        seen.append(label)
    index = seen.index(label)
    return COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]


def add_legend(figure: Figure, lines: Mapping[str, Artist]) -> None:
    check_count(len(lines), 24, "lines")
    legend = figure.legend(list(lines.values()), [" "] * len(lines), loc="center right")
    # Set afterwards, because matplotlib leaves out a label that starts with an underscore.
    for text, label in zip(legend.get_texts(), lines):
        text.set_text(label)
    inches = legend.get_window_extent().width / figure.dpi
    figure.set_figwidth(figure.get_figwidth() + inches)
    lay_out(figure, inches)


def label_log_axis(axis: Axis, base: int = 10) -> None:
    axis.set_major_locator(LogLocator(base))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.10g}"))
    axis.set_minor_formatter(NullFormatter())


def save(picture: Picture, rows: Sequence[Row], title: str | None, path: Path) -> None:
    figure = picture.figure
    width, height = figure.get_size_inches()
    left, room = 0.17 / width, int(width * 9)
    heading = plain(title or picture.title, room)
    figure.text(left, 1 - 0.32 / height, heading, size=13, weight="bold")
    figure.text(left, 1 - 0.56 / height, common_facts(rows), color=MUTED)
    statuses = Counter(row["status"] for row in rows)
    tally = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    if disturbed := sum(bool(row["disturbed"]) for row in rows):
        tally += f"; {disturbed} with a disturbed timing"
    if any(
        row.figure("pct_peak") > 100 and "split" in (row["kernel"], row["chosen"]) for row in rows
    ):
        tally += ". split passes its type's peak by using the tensor cores of a narrower type."
    figure.text(left, 0.12 / height, f"gemmbench rows: {tally}", size=8, color=MUTED)
    figure.savefig(path)
