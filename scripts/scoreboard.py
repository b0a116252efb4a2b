#!/usr/bin/env python3
"""Runs a board's problems and prints each against its goal, then the geometric means.

scoreboard  plain products of every type and kind of shape, on uniform data
workloads   products as programs make them: with beta, epilogues, padding and realistic data;
            complex, grouped and scaled

The exit code is 1 if a row is missing, disturbed or not `ok`. A goal that is not met does not
change it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from boards import BOARDS, Goal, Score, board_of, read_goals, score
from command import (
    add_run_options,
    execute,
    geometric_mean,
    list_of,
    new_parser,
    print_table,
    run_or_read,
    shown,
)
from pairing import setting
from results import InputError, Row


def row_line(each: Score) -> list[str]:
    goal = each.goal
    last = each.runs[-1] if each.runs else Row({})
    return [
        goal.group,
        str(goal),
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


def choose_goals(board: str, groups: Sequence[str] | None) -> list[Goal]:
    goals = read_goals(board)
    names = list(dict.fromkeys(goal.group for goal in goals))
    if unknown := [name for name in groups or [] if name not in names]:
        raise InputError(f"--board {board} has no group {unknown[0]}; it has {', '.join(names)}")
    return [goal for goal in goals if goal.group in (groups or names)]


def main() -> int:
    names = list(dict.fromkeys(goal.group for board in BOARDS for goal in read_goals(board)))
    parser = new_parser(__doc__)
    add = parser.add_argument
    add("--board", choices=BOARDS, type=str.lower, help="(scoreboard, or what --report's rows fit)")
    add("-g", "--group", type=list_of(names), metavar="LIST", help=", ".join(names))
    add("--power", choices=("burst", "sustained"), type=str.lower, help="to run in, or to report")
    add("--dry-run", action="store_true", help="print the problems as a --cases file")
    add_run_options(parser)
    arguments, options = parser.parse_known_args()

    board, power = arguments.board or BOARDS[0], arguments.power
    goals = [] if arguments.report else choose_goals(board, arguments.group)
    cases = [goal.case.options() + (f" --power {power}" if power else "") for goal in goals]
    if arguments.dry_run:
        print("\n".join(cases))
        return 0
    rows, code = run_or_read(board, cases, arguments, options)
    rows = [row for row in rows if power in (None, setting(row, "power"))]
    groups = score(goals or choose_goals(arguments.board or board_of(rows), arguments.group), rows)
    scores = [each for group in groups.values() for each in group]

    header = "group,problem,chosen,us,GFLOP/s,vs cuBLAS,goal,of goal,cuBLAS us,vs recorded,"
    print_table(header.split(","), "<<<>>>>>>><", map(row_line, scores))
    states = {row["power"] or "not stated" for each in scores for row in each.runs}
    print(f"\nPower state: {', '.join(sorted(states))}.")
    print("Geometric means. `all` is of the rows whose goal is a ratio to cuBLAS.")
    summaries = {**groups, "all": [each for each in scores if each.goal.ratio > 0]}
    print_table(
        ["group", "scored", "vs cuBLAS", "goal", "lowest", "of goal", "lowest"],
        "<>>>>>>",
        (summary_line(name, group) for name, group in summaries.items() if group),
    )
    return code or int(any(each.status != "ok" for each in scores))


if __name__ == "__main__":
    execute(main)
