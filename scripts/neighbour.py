#!/usr/bin/env python3
"""Shows whether a shared GPU is noticed. Run it on a GPU that is otherwise idle.

It times a short, a middling and a long kernel, first alone and then beside another gemmbench. The
exit code is 1 unless every row beside the neighbour is `shared`, and none of the others.
"""

from __future__ import annotations

import csv
import subprocess
from collections.abc import Sequence

from command import execute, new_parser, print_table, program_path
from results import Row, grouped, median

SIZES = ("256", "4096", "16384x8192x8192")
COMMON = ("--device", "0", "--dtype", "bf16", "--verify", "off")


def time_sizes(count: int, options: Sequence[str]) -> list[Row]:
    cases = "".join(f"-s {size} --tag {i}\n" for size in SIZES for i in range(count))
    command = [program_path(), *COMMON, "--seconds", "0.03", *options, "--cases", "-"]
    run = subprocess.run(command, input=cases, stdout=subprocess.PIPE, text=True)
    if run.returncode:
        raise SystemExit(run.returncode)
    return [Row(row) for row in csv.DictReader(run.stdout.splitlines())]


def time_beside_neighbour(size: str, count: int, options: Sequence[str]) -> list[Row]:
    command = [program_path(), *COMMON, "-s", size, "--power", "sustained", "--cases", "-"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as neighbour:
        try:
            assert neighbour.stdin
            assert neighbour.stdout
            neighbour.stdin.write("--seconds 0\n--seconds 3600\n")
            neighbour.stdin.close()
            next(csv.DictReader(neighbour.stdout))  # with its first row, it is up and running
            return time_sizes(count, options)
        finally:
            neighbour.terminate()


def main() -> int:
    parser = new_parser(__doc__)
    parser.add_argument("-n", "--count", type=int, default=10, help="of rows for each size (10)")
    parser.add_argument("--neighbour", default="4096", metavar="SIZE", help="what it runs (4096)")
    parser.epilog = "Any other option, such as --power sustained, goes to gemmbench."
    arguments, options = parser.parse_known_args()

    alone = time_sizes(arguments.count, options)
    beside = time_beside_neighbour(arguments.neighbour, arguments.count, options)
    lines, mistakes = [], 0
    for company, rows in (("none", alone), (arguments.neighbour, beside)):
        for problem, runs in grouped(rows, lambda row: row.problem).items():
            flagged = sum("shared" in row["disturbed"] for row in runs)
            mistakes += flagged if rows is alone else len(runs) - flagged
            time = f"{median(runs, 'time_us'):.1f}"
            lines.append([company, str(problem), time, f"{flagged} of {len(runs)}"])
    print_table(["neighbour", "problem", "us", "shared"], "<<>>", lines)
    return int(mistakes > 0)


if __name__ == "__main__":
    execute(main)
