"""The boards, which are problems with goals, and how the rows of a run score on them."""

from __future__ import annotations

import csv
import math
from collections.abc import Sequence
from dataclasses import dataclass

from command import SCRIPTS
from pairing import by_source
from results import (
    PROBLEM_SETTINGS,
    SETTINGS,
    InputError,
    Row,
    grouped,
    median,
    undisturbed,
    varying,
)

BOARDS = ("scoreboard", "workloads")


@dataclass(frozen=True)
class Goal:
    """Has either a ratio to cuBLAS or, where cuBLAS is no match, a speed. The other is NaN."""

    group: str
    case: Row  # its line of the board
    cublas_us: float  # as recorded on an H100 SXM; NaN if it was not
    ratio: float
    gflops: float

    def takes(self, row: Row) -> bool:
        """A setting that the board has no column for is left to the command line."""
        settings = row.settings(name for name in PROBLEM_SETTINGS if name in self.case.cells)
        return row.problem == self.case.problem and settings == self.case.settings()

    def __str__(self) -> str:
        words = [
            value if name in ("init", "epilogue", "order") else f"{name} {value}"
            for name, value in self.case.settings().items()
            if not name.startswith(("ld", "stride"))
        ]
        if lead := self.case["lda"]:  # which is enough to tell the padded problems apart
            words.append(f"lda {lead}")
        return " ".join([str(self.case.problem), *words])


@dataclass(frozen=True)
class Score:
    goal: Goal
    runs: Sequence[Row]

    @property
    def status(self) -> str:
        statuses = [row["status"] for row in self.runs] or ["missing"]
        best = "disturbed" if all(row["disturbed"] for row in self.runs) else "ok"
        return next((status for status in statuses if status != "ok"), best)

    def figure(self, column: str) -> float:
        """The median of the runs. Only a problem that was right every time scores."""
        return median(undisturbed(self.runs), column) if self.status == "ok" else math.nan

    @property
    def share_of_goal(self) -> float:
        if math.isnan(self.goal.ratio):
            return self.figure("gflops") / self.goal.gflops
        return self.figure("vs_cublas") / self.goal.ratio


def read_goals(board: str = "scoreboard") -> list[Goal]:
    with open(SCRIPTS / f"{board}.csv", encoding="utf-8", newline="") as file:
        return [
            Goal(
                row["group"], row, *map(row.figure, ("cublas_us", "goal_vs_cublas", "goal_gflops"))
            )
            for row in map(Row, csv.DictReader(file))
        ]


def board_of(rows: Sequence[Row]) -> str:
    """The one that has the most of its problems among the rows."""
    by_problem = grouped(rows, lambda row: row.problem)

    def was_run(goal: Goal) -> bool:
        return any(map(goal.takes, by_problem.get(goal.case.problem, [])))

    return max(BOARDS, key=lambda board: sum(map(was_run, read_goals(board))))


def runs_of(goal: Goal, rows: Sequence[Row]) -> list[Row]:
    """Those of the kernel's latest source."""
    runs = [row for row in rows if goal.takes(row)]
    if len(kernels := grouped(runs, lambda row: row["kernel"])) > 1:
        raise InputError(f"{goal} has rows of several kernels: {', '.join(kernels)}")
    # Each power state may have been run with another source, and must not hide the other.
    if len({row["power"] for row in runs} - {""}) > 1:
        raise InputError(f"{goal} has rows of both power states; choose one")
    runs = list(by_source(runs).values())[-1] if runs else []
    if columns := varying(runs, SETTINGS):
        raise InputError(f"{goal} has rows that differ in {', '.join(columns)}")
    return runs


def score(goals: Sequence[Goal], rows: Sequence[Row]) -> dict[str, list[Score]]:
    """By group, leaving out the groups of which nothing was run."""
    by_problem = grouped(rows, lambda row: row.problem)
    groups: dict[str, list[Score]] = {}
    for goal in goals:
        runs = runs_of(goal, by_problem.get(goal.case.problem, []))
        groups.setdefault(goal.group, []).append(Score(goal, runs))
    groups = {name: scores for name, scores in groups.items() if any(s.runs for s in scores)}
    if not groups:
        raise InputError("none of the rows is a problem of the board")
    return groups
