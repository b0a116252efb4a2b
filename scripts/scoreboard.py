#!/usr/bin/env python3
"""Runs the problems of scoreboard.csv and prints each against its goal, then the geometric means.

The exit code is 1 if a row is missing or not `ok`. A goal that is not met does not change it.
"""

from __future__ import annotations

import csv
import math
from collections.abc import Sequence
from dataclasses import dataclass

from command import (
    SCRIPTS,
    add_run_options,
    execute,
    geometric_mean,
    list_of,
    new_parser,
    print_table,
    run_or_read,
    shown,
)
from results import InputError, Problem, Row, grouped, median


@dataclass(frozen=True)
class Goal:
    """Has either a ratio to cuBLAS or, where cuBLAS has no such call, a speed. The other is NaN."""

    group: str
    problem: Problem
    cublas_us: float  # as recorded on an H100 SXM
    ratio: float
    gflops: float


@dataclass(frozen=True)
class Score:
    goal: Goal
    runs: Sequence[Row]

    @property
    def status(self) -> str:
        statuses = [row["status"] for row in self.runs] or ["missing"]
        return next((status for status in statuses if status != "ok"), "ok")

    def figure(self, column: str) -> float:
        """The median of the runs. Only a problem that was right every time scores."""
        return median(self.runs, column) if self.status == "ok" else math.nan

    @property
    def share_of_goal(self) -> float:
        if math.isnan(self.goal.ratio):
            return self.figure("gflops") / self.goal.gflops
        return self.figure("vs_cublas") / self.goal.ratio


def read_goals() -> list[Goal]:
    with open(SCRIPTS / "scoreboard.csv", encoding="utf-8", newline="") as file:
        return [
            Goal(
                row["group"],
                row.problem,
                *map(row.figure, ("cublas_us", "goal_vs_cublas", "goal_gflops")),
            )
            for row in map(Row, csv.DictReader(file))
        ]


def score(goals: Sequence[Goal], rows: Sequence[Row]) -> dict[str, list[Score]]:
    """By group, leaving out the groups of which nothing was run."""
    runs = grouped(rows, lambda row: row.problem)
    groups: dict[str, list[Score]] = {}
    for goal in goals:
        groups.setdefault(goal.group, []).append(Score(goal, runs.get(goal.problem, [])))
    groups = {name: scores for name, scores in groups.items() if any(s.runs for s in scores)}
    if not groups:
        raise InputError("none of the rows is a problem of the scoreboard")
    for goal in goals:
        if len(kernels := grouped(runs.get(goal.problem, []), lambda row: row["kernel"])) > 1:
            raise InputError(f"{goal.problem} has rows of several kernels: {', '.join(kernels)}")
    return groups


def row_line(each: Score) -> list[str]:
    goal = each.goal
    last = each.runs[-1] if each.runs else Row({})
    return [
        goal.group,
        str(goal.problem),
        f"{last['chosen'] or last['kernel']} {last['tile']}",
        shown(each.figure("time_us"), "{:.1f}"),
        shown(each.figure("gflops"), "{:.0f}"),
        shown(each.figure("vs_cublas"), "{:.2f}x"),
        shown(goal.ratio, "{:.2f}x") or f"{goal.gflops:.0f}",
        shown(each.share_of_goal, "{:.0%}"),
        shown(each.figure("cublas_us"), "{:.1f}"),
        shown(each.figure("cublas_us") / goal.cublas_us - 1, "{:+.0%}"),
        "" if each.status == "ok" else f"{each.status} {last['fault'] or last['detail']}",
    ]


def summary_line(name: str, scores: Sequence[Score]) -> list[str]:
    rated = [each for each in scores if not math.isnan(each.share_of_goal)]
    ratios = [each.figure("vs_cublas") for each in rated if each.goal.ratio > 0]
    return [
        name,
        f"{len(rated)}/{len(scores)}",
        shown(geometric_mean(ratios), "{:.3f}x"),
        shown(geometric_mean(each.goal.ratio for each in rated), "{:.3f}x"),
        shown(min(ratios, default=math.nan), "{:.2f}x"),
        shown(geometric_mean(each.share_of_goal for each in rated), "{:.0%}"),
        shown(min((each.share_of_goal for each in rated), default=math.nan), "{:.0%}"),
    ]


def main() -> int:
    goals = read_goals()
    names = list(dict.fromkeys(goal.group for goal in goals))
    parser = new_parser(__doc__)
    parser.add_argument(
        "-g", "--group", type=list_of(names), default=names, metavar="LIST", help=", ".join(names)
    )
    add_run_options(parser)
    arguments, options = parser.parse_known_args()

    goals = [goal for goal in goals if goal.group in arguments.group]
    cases = (goal.problem.options() for goal in goals)
    rows, code = run_or_read("scoreboard", cases, arguments, options)
    groups = score(goals, rows)
    scores = [each for group in groups.values() for each in group]

    header = "group,problem,chosen,us,GFLOP/s,vs cuBLAS,goal,of goal,cuBLAS us,vs recorded,"
    print_table(header.split(","), "<<<>>>>>>><", map(row_line, scores))
    print("\nGeometric means. `all` is of the rows whose goal is a ratio to cuBLAS.")
    summaries = {**groups, "all": [each for each in scores if each.goal.ratio > 0]}
    print_table(
        ["group", "scored", "vs cuBLAS", "goal", "lowest", "of goal", "lowest"],
        "<>>>>>>",
        (summary_line(name, group) for name, group in summaries.items() if group),
    )
    return code or int(any(each.status != "ok" for each in scores))


if __name__ == "__main__":
    execute(main)
