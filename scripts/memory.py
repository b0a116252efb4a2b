#!/usr/bin/env python3
"""Shows whether the worker's memory stays flat over a long sweep of random problems.

It prints the resident memory over each tenth of the sweep. The exit code is 1 if the peak of the
second half is more than 10% above that of the first.
"""

from __future__ import annotations

import csv
import random
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from command import execute, new_parser, print_table, program_path
from hunt import LAYOUTS, TYPES, log_uniform
from results import InputError, Problem

GROWTH_ALLOWED = 1.1
PARTS = 10


def draw(generator: random.Random) -> Problem:
    # Aligned sizes and odd ones reach different kernels, ours and cuBLAS's.
    multiple = generator.choice((1, 16))
    m, n, k = (multiple * log_uniform(generator, 1, 2048 // multiple) for _ in range(3))
    batch = generator.choice((1, 1, 1, 5))
    return Problem(generator.choice(TYPES), m, n, k, generator.choice(LAYOUTS), batch)


def worker_megabytes(parent: int) -> tuple[str, float]:
    """The worker's process id and resident memory; nothing between two workers."""
    with suppress(OSError, IndexError):
        worker = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()[0]
        status = Path(f"/proc/{worker}/status").read_text()
        return worker, int(status.split("VmRSS:")[1].split()[0]) * 1024 / 1e6
    return "", 0


def main() -> int:
    parser = new_parser(__doc__)
    parser.add_argument("-n", "--count", type=int, default=2000, help="of problems (2000)")
    parser.epilog = "Any other option, such as -k cublas, goes to gemmbench."
    arguments, options = parser.parse_known_args()
    if arguments.count < PARTS:
        raise InputError(f"--count must be at least {PARTS}")

    generator = random.Random(1)
    with tempfile.NamedTemporaryFile("w") as cases:
        cases.writelines(draw(generator).options() + "\n" for _ in range(arguments.count))
        cases.flush()
        command = [
            program_path(),
            "--device",
            "0",
            "--seconds",
            "0",
            *options,
            "--cases",
            cases.name,
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            readings = [worker_megabytes(process.pid) for _ in csv.DictReader(process.stdout or ())]
    if len(readings) < arguments.count:
        return process.returncode or 1

    lines, peaks = [], []
    for part in range(PARTS):
        start, end = (len(readings) * each // PARTS for each in (part, part + 1))
        sizes = [size for worker, size in readings[start:end] if worker] or [0]
        workers = {worker for worker, _ in readings[:end] if worker}
        peaks.append(max(sizes))
        lines.append([str(end), f"{min(sizes):.0f}", f"{max(sizes):.0f}", str(len(workers))])
    print_table(["cases", "least MB", "most MB", "workers so far"], ">>>>", lines)
    return int(max(peaks[PARTS // 2 :]) > GROWTH_ALLOWED * max(peaks[: PARTS // 2]))


if __name__ == "__main__":
    execute(main)
