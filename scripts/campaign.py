#!/usr/bin/env python3
"""Checks kernels on random cases, and prints each failure as a command that repeats it.

A case draws its operation, type, output, layout, order, sizes, batch, groups, scales, data, alpha,
beta, epilogue and storage from the seed and its own number. Nothing is timed, so several processes
share the GPU. A cuBLAS call that fails the check counts as a failure. The exit code is 1 if
anything failed.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from command import execute, list_of, new_parser, print_table, program_path
from hunt import MOST_TRIES, log_uniform, span
from results import InputError, Row, grouped

TYPES = ("f64", "f32", "tf32", "f16", "bf16", "e4m3", "i32", "i8", "u8", "c64", "c128")
INITS = (
    *("uniform", "normal", "positive", "wide", "ints", "seq", "ones", "zeros", "outliers", "huge"),
    *("subnormal", "gaps", "nonfinite", "relu", "heavy", "triangular"),
)
OTHER_OUT = {"f16": "f32", "bf16": "f32", "e4m3": "f32", "u8": "fold8"}
EPILOGUES = ("bias", "bias-relu", "bias-gelu")
INTEGERS = ("i32", "i8", "u8")
COMPLEX = ("c64", "c128")
GROUPED = ("f16", "bf16", "e4m3", "i8", "u8")
MOST_CASES = 5_000  # in every kernel, that is within gemmbench's limit on a sweep
UNTIMED = ("--seconds", "0", "--cache", "warm")
CUBLAS_FAILS = "fails the check"


class Shape(NamedTuple):
    m: int
    n: int
    k: int
    batch: int


def draw_shape(generator: random.Random, limits: argparse.Namespace) -> Shape:
    for _ in range(MOST_TRIES):
        multiple = generator.choice((1, 1, 8, 64))
        sides = [log_uniform(generator, *limits.sides) for _ in range(3)]
        if generator.random() < 0.15:
            sides[generator.randrange(3)] *= log_uniform(generator, 2, 128)
        m, n, k = (side + -side % multiple for side in sides)
        batch = 1 if generator.random() < 0.5 else log_uniform(generator, 2, 200)
        elements = (m * k + k * n + m * n) * batch
        if 2 * m * n * k * batch <= limits.max_flops and elements <= limits.max_elements:
            return Shape(m, n, k, batch)
    raise InputError("next to no case of these sizes fits --max-flops and --max-elements")


def draw_scalar(generator: random.Random, dtype: str, neutral: int) -> float:
    if generator.random() < 0.35:
        return neutral
    if dtype in INTEGERS:
        return generator.choice((1, -1, 2, -3, 1000, 2**31 - 1, -(2**31)))
    extremes = (1e308, 1e-300) if dtype in ("f64", "c128") else (1e38, 1e-37)
    usual = (1, 1, 1, 2, 0.5, round(generator.uniform(0.1, 3), 3), 1000, 1e-6)
    return generator.choice((1, 1, -1)) * generator.choice((*usual, *extremes))


def draw_groups(generator: random.Random, rows: int, count: int) -> str:
    """A count, which leaves the sizes to gemmbench, or sizes of which some may be 0."""
    if count == 1 or generator.random() < 0.5:
        return str(count)
    cuts = [generator.randint(0, rows) for _ in range(count - 1)]
    ends = sorted([0, rows, *generator.choices([0, rows, *cuts], k=count - 1)])
    return "+".join(str(end - start) for start, end in zip(ends, ends[1:]))


def draw_storage(
    generator: random.Random, name: str, lines: int, length: int, batch: int, unit: int
) -> list[str]:
    """Options for an operand of `lines` lines. Every distance is a multiple of `unit`."""

    def padded(elements: int) -> int:
        elements += generator.choice((0, 1, generator.randint(1, 70)))
        return elements + -elements % unit

    ld = padded(length)
    arrangement = generator.choice(("next", "apart", "interleaved", "shared")) if batch > 1 else ""
    stride = None
    if arrangement == "apart":
        stride = padded(ld * (lines - 1) + length)
    elif arrangement == "interleaved":
        stride, ld = ld, padded(ld * (batch - 1) + length)
    elif arrangement == "shared" and name != "c":
        stride = 0
    offset = generator.choice((0, generator.randrange(0, 64, unit)))
    return [
        f"--ld{name} {ld}",
        *([f"--stride-{name} {stride}"] if stride is not None else []),
        *([f"--offset-{name} {offset}"] if offset else []),
    ]


def draw_case(number: int, limits: argparse.Namespace) -> str:
    generator = random.Random(f"{limits.seed} {number}")
    dtype = generator.choice(limits.dtype)
    is_complex = dtype in COMPLEX
    layout = "".join(generator.choices("ntc" if is_complex else "nt", k=2))
    m, n, k, batch = draw_shape(generator, limits)
    has_groups = dtype in GROUPED and generator.random() < limits.grouped
    has_scales = dtype == "e4m3" and generator.random() < limits.scaled
    items_of_b = batch
    if has_groups or has_scales:
        items_of_b, batch = batch if has_groups else 1, 1
    adds = dtype != "e4m3" and not is_complex and not has_groups and generator.random() < 0.04
    size = f"{m}x{n} --op add" if adds else f"{m}x{n}x{k}"
    words = [f"-d {dtype} -s {size} -l {layout} -b {batch}"]
    if has_groups:
        words.append(f"--groups {draw_groups(generator, m, items_of_b)}")
    if has_scales:
        words.append(f"--scales {generator.choice(('row', 'block'))}")
    out = OTHER_OUT.get(dtype) if generator.random() < 0.3 and not adds else None
    if out == "fold8" and has_groups:
        out = None
    if out:
        words.append(f"--out {out}")
    words.append(f"--init {generator.choice(limits.init)} --seed {generator.randint(1, 999)}")
    for name, neutral in (("alpha", 1), ("beta", 0)):
        real = draw_scalar(generator, dtype, neutral)
        imaginary = draw_scalar(generator, dtype, 0) if is_complex else 0
        if imaginary:
            words.append(f"--{name} {real}{imaginary:+}i")
        elif real != neutral and out != "fold8" and not adds:
            words.append(f"--{name} {real}")
    takes_epilogue = dtype not in INTEGERS and not (adds or is_complex or has_groups)
    if generator.random() < limits.fused and takes_epilogue:
        words.append(f"--epilogue {generator.choice(EPILOGUES)}")
    by_columns = generator.random() < 0.3 and not has_groups and not has_scales
    if by_columns:
        words.append("--order col")
    if generator.random() < limits.padded:
        unit = generator.choice((1, 1, 2, 16))
        a, b = ((m, n), (m, n)) if adds else ((m, k), (k, n))
        operands = (("a", *a, layout[0]), ("b", *b, layout[1]), ("c", m, n, "n"))
        for name, rows, columns, letter in generator.sample(operands, generator.choice((1, 3, 3))):
            lines, length = (columns, rows) if (letter != "n") != by_columns else (rows, columns)
            items = items_of_b if name == "b" else batch
            words += draw_storage(generator, name, lines, length, items, unit)
    return " ".join(words)


class Share:
    """One gemmbench process, and the cases that it was dealt."""

    def __init__(self, cases: dict[int, str], command: Sequence[str], stem: Path, threads: int):
        self.numbers = list(cases)
        self.output, self.log = stem.with_suffix(".json"), stem.with_suffix(".log")
        stem.write_text("".join(f"{case} --tag {number}\n" for number, case in cases.items()))
        with self.output.open("w") as output, self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--cases", str(stem), "--format", "json"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=log,
                env={"OMP_NUM_THREADS": str(threads), **os.environ},
            )
        self.stopped = False

    def stop_at(self, deadline: float | None) -> None:
        try:
            self.process.wait(deadline and max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            self.stopped = True
            self.process.terminate()

    def rows(self) -> list[Row]:
        whole_lines = self.output.read_text().split("\n")[:-1]
        return [
            Row(
                {name: "" if cell is None else str(cell) for name, cell in json.loads(line).items()}
            )
            for line in whole_lines
        ]

    def broke(self) -> bool:
        """Whether it ended for a cause other than a failed row."""
        return not self.stopped and self.process.returncode not in (0, 1)

    def unfinished(self) -> list[int]:
        if not self.stopped and not self.broke():
            return []
        last = max((int(row["tag"]) for row in self.rows()), default=0)
        return [number for number in self.numbers if number >= last]


def has_failed(row: Row) -> bool:
    """A kernel may decline a case, but `auto` must take all, and no kernel may fail to compile."""
    if row["status"] == "skipped":
        return row["kernel"] == "auto" or bool(re.search("error|fail", row["detail"]))
    return row["status"] != "ok"


def print_failures(rows: Sequence[Row], cases: dict[int, str], options: Sequence[str]) -> int:
    failures = {}
    for row in rows:
        if CUBLAS_FAILS in row["detail"]:
            failures[int(row["tag"]), "cublas"] = row["detail"]
        if has_failed(row) and (row["kernel"] != "cublas" or CUBLAS_FAILS not in row["detail"]):
            words = (row["status"], row["chosen"], row["fault"], row["detail"])
            failures[int(row["tag"]), row["kernel"]] = " ".join(" ".join(words).split())
    for (number, kernel), why in sorted(failures.items()):
        print(f"# case {number}: {why}")
        print("gemmbench", shlex.join(["-k", kernel, *UNTIMED, *options]), cases[number])
    if failures:
        own = sum(kernel != "cublas" for _, kernel in failures)
        print(f"# {own} of these are kernels' failures, and {len(failures) - own} are cuBLAS's.\n")
    return len(failures)


def print_counts(rows: Sequence[Row]) -> None:
    statuses = sorted({row["status"] for row in rows})
    lines = []
    for kernel, own in grouped(rows, lambda row: row["kernel"]).items():
        counts = Counter(row["status"] for row in own)
        skips = Counter(
            re.sub(r"\b\d+", "N", row["detail"]) for row in own if row["status"] == "skipped"
        )
        commonest = skips.most_common(1)[0][0][:70] if skips else ""
        lines.append([kernel, *(str(counts[status]) for status in statuses), commonest])
    print_table(
        ["kernel", *statuses, "most often skipped because"], f"<{'>' * len(statuses)}<", lines
    )


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = new_parser(__doc__)
    parser.epilog = "Any other option, such as --device cpu, goes to gemmbench."
    add = parser.add_argument
    add("-n", "--count", type=int, default=200, help="end before this case (%(default)s)")
    add("--first", type=int, default=0, metavar="N", help="begin with this case (%(default)s)")
    add("--seed", type=int, default=1, help="of the draw (%(default)s)")
    add("-k", "--kernel", default="all", metavar="LIST", help="(%(default)s)")
    add("-d", "--dtype", type=list_of(TYPES), default=TYPES, metavar="LIST", help="(all)")
    add("--init", type=list_of(INITS), default=INITS, metavar="LIST", help="(all)")
    add("--padded", type=float, default=0.5, metavar="X", help="share with gaps (%(default)s)")
    add("--fused", type=float, default=0.25, metavar="X", help="with epilogues (%(default)s)")
    add("--grouped", type=float, default=0.25, metavar="X", help="with groups (%(default)s)")
    add("--scaled", type=float, default=0.5, metavar="X", help="of e4m3 with scales (%(default)s)")
    add("--sides", type=span, default="1:2048", metavar="LOW:HIGH", help="(%(default)s)")
    add("--max-flops", type=float, default=2e10, metavar="X", help="of a case (%(default)g)")
    add("--max-elements", type=float, default=2e7, metavar="X", help="in A, B, C (%(default)g)")
    add("-j", "--jobs", type=int, default=4, metavar="N", help="processes (%(default)s)")
    add("--time-limit", type=float, metavar="S", help="stop after so many seconds (none)")
    add("-o", "--output", metavar="FILE", help="append the rows to it, as JSON")
    add("--dry-run", action="store_true", help="print the cases as a --cases file")
    arguments, options = parser.parse_known_args()
    if not 1 <= arguments.count - arguments.first <= MOST_CASES or arguments.first < 0:
        raise InputError(f"from --first up to --count there must be 1 to {MOST_CASES} cases")
    if arguments.jobs < 1:
        raise InputError("--jobs takes 1 or more")
    return arguments, options


def main() -> int:
    arguments, options = parse_arguments()
    numbers = range(arguments.first, arguments.count)
    cases = {number: draw_case(number, arguments) for number in numbers}
    if arguments.dry_run:
        print("\n".join(cases.values()))
        return 0

    # A process may wait long for its turn on the GPU.
    defaults = ["--device", "0", "--timeout", "30", "-k", arguments.kernel, *UNTIMED]
    jobs = min(arguments.jobs, len(cases))
    threads = max(1, len(os.sched_getaffinity(0)) // jobs)
    deadline = arguments.time_limit and time.monotonic() + arguments.time_limit
    with tempfile.TemporaryDirectory() as folder:
        shares = [
            Share(
                {number: cases[number] for number in numbers[job::jobs]},
                [program_path(), *defaults, *options],
                Path(folder, str(job)),
                threads,
            )
            for job in range(jobs)
        ]
        for share in shares:
            share.stop_at(deadline)
        for share in shares:
            share.process.wait()
        rows = [row for share in shares for row in share.rows()]
        end = min((n for share in shares for n in share.unfinished()), default=arguments.count)
        broken = next((share for share in shares if share.broke()), None)
        if broken:
            print(*broken.log.read_text().splitlines()[-1:], file=sys.stderr)

    # Rows beyond the first unfinished case will be run again, so only their failures count.
    counted = [row for row in rows if int(row["tag"]) < end]
    if arguments.output:
        with open(arguments.output, "a") as file:
            file.writelines(json.dumps(row.cells) + "\n" for row in counted)
    failures = print_failures(rows, cases, options)
    if counted:
        print_counts(counted)
    print(f"{end - arguments.first} cases were completed, with {failures} failures.")
    if end < arguments.count:
        print(f"To go on, add --first {end}.")
    if broken:
        return 2 if broken.process.returncode == 2 else 3
    return int(bool(failures))


if __name__ == "__main__":
    execute(main)
