#!/usr/bin/env python3
"""Measures --tune: how long a search takes from an empty cache, and how good its winner is.

It tunes 204 configurations of examples/register_tiled.cu, and then times every one of them in
full, as an ordinary case. The exit code is 1 if the search takes over 60 s or has a failure, or
if its winner is over 1% slower than the best of all.
Any other option, such as -s 2048, goes to gemmbench.
"""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from command import SCRIPTS, execute, new_parser, program_path
from results import FAILED, InputError, Row, read_results

TEMPLATE = SCRIPTS.parent / "examples" / "register_tiled.cu"
SEARCH = (
    *("--tune", "BM=32:256:x2", "--tune", "BN=32:256:x2", "--tune", "BK=8,16,32"),
    *("--tune", "TM=4,8,16", "--tune", "TN=4,8,16"),
    *("--where", "64 <= BM*BN/(TM*TN) <= 512 && TM*TN <= 64 && 4*BK*(BM+BN+4) <= 48k"),
)
GOAL_SECONDS, GOAL_LOSS = 60, 0.01


def run(options: Sequence[str], output: Path, cases: str = "") -> list[Row]:
    command = [program_path(), "--device", "0", "-s", "4096", *options, "-o", str(output)]
    if (code := subprocess.run(command, input=cases, text=True).returncode) > 1:
        raise InputError(f"gemmbench ended with exit code {code}")
    return read_results([str(output)], ["time_us"])


def as_case(row: Row) -> str:
    """Every configuration is a case, those that were dropped included."""
    values = ",".join(pair.partition("=")[2] for pair in row["tune"].split())
    return f"-k '{TEMPLATE.name}:sgemm<{values}>' --tag '{row['tune']}'\n"


def main() -> int:
    parser = new_parser(__doc__)
    parser.add_argument("folder", type=Path, help="for tuned.csv and full.csv")
    parser.add_argument("--only-search", action="store_true", help="do not time all in full")
    parser.add_argument("--full-seconds", default="0.25", help="their --seconds (%(default)s)")
    arguments, options = parser.parse_known_args()
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["GEMMBENCH"] = os.path.abspath(program_path())
    os.chdir(TEMPLATE.parent)

    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = os.environ["CUDA_CACHE_PATH"] = cache
        start = time.monotonic()
        tuned = run(["-k", TEMPLATE.name, *SEARCH, *options], folder / "tuned.csv")
        seconds = time.monotonic() - start
        rounds = Counter(row["round"] if row.timed else row["status"] for row in tuned)
        print(f"{len(tuned)} configurations in {seconds:.1f} s: {dict(rounds)}", flush=True)
        missed = seconds > GOAL_SECONDS or any(row["status"] in FAILED for row in tuned)
        if arguments.only_search:
            return missed
        options += ["--seconds", arguments.full_seconds, "--cases", "-"]
        full = run(options, folder / "full.csv", "".join(map(as_case, tuned)))

    finals = (row for row in tuned if row.timed and row["round"] == "final")
    winner = min(finals, key=lambda row: row.figure("time_us"))["tune"]
    times = {row["tag"]: row.figure("time_us") for row in full if row.timed}
    best = min(times, key=times.__getitem__)
    loss = times[winner] / times[best] - 1
    print(f"Timed in full, the winner, {winner}, takes {times[winner]:.1f} us")
    print(f"and the best of all, {best}, {times[best]:.1f} us: a loss of {loss:.2%}")
    return missed or loss > GOAL_LOSS


if __name__ == "__main__":
    execute(main)
