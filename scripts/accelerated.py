#!/usr/bin/env python3
"""Measures --accelerate on programs that know nothing of it. Needs PyTorch, transformers and CuPy.

speed      each program's step by the wall clock, with and without, in turns
first-run  what its first step costs with an empty cache of kernels, and with a full one
gradients  how far GPT-2's gradients are from those of an f64 run
calls      random mm, bmm, addmm and linear calls on views, streams and graphs
routes     single products of each class that is taken, down to its limits
"""

from __future__ import annotations

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from typing import Any

from command import SCRIPTS, execute, geometric_mean, list_of, new_parser, print_table, program_path

PROGRAMS = [
    "gpt2",
    "gpt2-sgd",
    "gpt2-bf16",
    "bert",
    "llama",
    "cupy",
    "loop-64",
    "loop-64-bias",
    "loop-1024",
    "bf16-512-bias",
    "bf16-4096",
    "shapes-f32",
    "shapes-bf16",
]
UNCACHED_CALLS = 30


class Worker:
    """A Python process that runs the functions of scripts/hosted."""

    def __init__(self, is_accelerated: bool, cache: str | None = None) -> None:
        launcher = [os.path.abspath(program_path()), "--accelerate", "--"] if is_accelerated else []
        self.process = subprocess.Popen(
            [*launcher, sys.executable, "-m", "hosted.worker"],
            cwd=SCRIPTS,
            env={**os.environ, **({"XDG_CACHE_HOME": cache} if cache else {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def ask(self, *request: object) -> None:
        print(json.dumps(request), file=self.process.stdin, flush=True)

    def answer(self) -> Any:
        assert self.process.stdout
        line = self.process.stdout.readline()
        if not line:
            raise OSError(f"a worker ended with code {self.process.wait()}")
        return json.loads(line)

    def call(self, *request: object) -> Any:
        self.ask(*request)
        return self.answer()


def together(workers: Sequence[Worker], *request: object) -> list[Any]:
    for worker in workers:
        worker.ask(*request)
    return [worker.answer() for worker in workers]


def take_turns(pair: Sequence[Worker], name: str, steps: int) -> list[float]:
    """Each side's median. The one that goes second finds a hotter GPU, so they alternate."""
    times: list[list[float]] = [[], []]
    for turn in range(1 + steps):
        for side in (turn % 2, 1 - turn % 2):
            times[side].append(pair[side].call("programs.seconds", name))
    return [statistics.median(seconds[1:]) for seconds in times]


def speed(pair: Sequence[Worker], names: Sequence[str], steps: int) -> int:
    lines = []
    for name in names:
        together(pair, "programs.build", name)
        plain, ours = take_turns(pair, name, steps)
        together(pair, "programs.release_memory")
        lines.append([name, f"{1e3 * plain:.1f}", f"{1e3 * ours:.1f}", f"{plain / ours:.3f}x"])
    print_table(["program", "cuBLAS ms", "accelerated ms", "speed"], "<>>>", lines)
    return 0


def first_run(names: Sequence[str]) -> int:
    lines = []
    for name in names:
        with tempfile.TemporaryDirectory() as cache:
            workers = [Worker(False), Worker(True, cache), Worker(True, cache)]
            together(workers, "programs.build", name)
            lines.append([name])
            for worker in workers:
                with worker:
                    lines[-1].append(f"{worker.call('programs.seconds', name):.2f}")
    print_table(["first step, s", "cuBLAS", "empty cache", "full cache"], "<>>>", lines)
    return 0


def gradients(pair: Sequence[Worker]) -> int:
    plain, ours = (side.call("programs.gradient_errors") for side in pair)
    labels = ["all gradients", "the worst tensor"]
    lines = [[label, f"{a:.3g}", f"{b:.3g}"] for label, a, b in zip(labels, plain, ours)]
    print_table(["relative error against f64", "cuBLAS", "accelerated"], "<>>", lines)
    return 0


def calls(pair: Sequence[Worker], first: int, count: int) -> int:
    with tempfile.TemporaryDirectory() as cache, Worker(True, cache) as uncached:
        uncached.ask("calls.check_all", first, min(count, UNCACHED_CALLS))
        pair[1].call("calls.prepare", first, count)
        plain, ours = together(pair, "calls.check_all", first, count)
        again = uncached.answer()
    faults = [f"{name}: {share:.3g} times its bound" for name, share, _ in ours if share > 1]
    faults += [f"{a[0]}: other bits with an empty cache" for a, b in zip(ours, again) if a != b]
    differing = sum(a[2] != b[2] for a, b in zip(plain, ours))
    print(*faults, f"{count} calls, {len(faults)} faults", sep="\n")
    print(f"{differing} results are not cuBLAS's very bits")
    for label, results in (("cuBLAS", plain), ("accelerated", ours)):
        name, share, _ = max(results, key=lambda result: float(result[1]))
        print(f"{label}: the worst error is {share:.3f} of its bound, in {name}")
    return int(bool(faults))


def routes(pair: Sequence[Worker], count: int) -> int:
    lines = []
    for name in pair[0].call("routes.classes"):
        together(pair, "routes.prepare", name, count)
        plain, ours = (side.call("routes.timings", name, count) for side in pair)
        gains = [a[-1] / b[-1] for a, b in zip(plain, ours) if a[-1] < math.inf] or [math.nan]
        flops = 8 if name.startswith("c") else 2
        rate = max(flops * math.prod(sizes) / seconds for *sizes, _, _, seconds in plain)
        figures = (geometric_mean(gains), min(gains), max(gains))
        lines.append([name, f"{rate / 1e12:.0f}", *(f"{gain:.2f}x" for gain in figures)])
    print_table(["class", "cuBLAS's best TFLOP/s", "mean", "lowest", "highest"], "<>>>>", lines)
    return 0


def main() -> int:
    parser = new_parser(__doc__)
    parser.add_argument("what", choices=["speed", "first-run", "gradients", "calls", "routes"])
    parser.add_argument("--programs", type=list_of(PROGRAMS), default=PROGRAMS, metavar="LIST")
    parser.add_argument("-n", type=int, help="steps (10), calls (2000) or products of a class (40)")
    parser.add_argument("--seed", type=int, default=0, help="that of the first call (0)")
    arguments = parser.parse_args()
    if arguments.n is not None and arguments.n < 1:
        parser.error("-n must be at least 1")
    if arguments.what == "first-run":
        return first_run(arguments.programs)
    with Worker(False) as plain, Worker(True) as accelerated:
        pair = (plain, accelerated)
        if arguments.what == "speed":
            return speed(pair, arguments.programs, arguments.n or 10)
        if arguments.what == "calls":
            return calls(pair, arguments.seed, arguments.n or 2000)
        return gradients(pair) if arguments.what == "gradients" else routes(pair, arguments.n or 40)


if __name__ == "__main__":
    execute(main)
