"""What the Python commands share: their start and end, running gemmbench, and printing tables."""

from __future__ import annotations

import argparse
import math
import os
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NoReturn

from results import InputError, Row, read_results

SCRIPTS = Path(__file__).resolve().parent


def execute(main: Callable[[], int]) -> NoReturn:
    """Exit codes follow gemmbench's: 2 for bad input, 3 when the machine fails us."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        sys.exit(main())
    except (InputError, OSError) as error:
        print(f"{Path(sys.argv[0]).name}: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 3)


def new_parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )


def list_of(choices: Sequence[str]) -> Callable[[str], list[str]]:
    """An argparse type: some of the choices, with commas between them."""

    def parse(text: str) -> list[str]:
        names = text.lower().replace(",", " ").split()
        if not names or not set(names) <= set(choices):
            raise argparse.ArgumentTypeError(f"{text!r} is not a list of {', '.join(choices)}")
        return names

    return parse


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-k", "--kernel", default="auto", help="the kernel to run (auto)")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("-o", "--output", metavar="FILE", help="the CSV (a new one in results/)")
    source.add_argument("--report", nargs="+", metavar="FILE", help="run nothing; read these")
    parser.epilog = "Any other option, such as --seconds 0.05 or --device cpu, goes to gemmbench."


def program_path() -> str:
    return os.environ.get("GEMMBENCH") or str(SCRIPTS.parent / "gemmbench")


def run_or_read(
    name: str, cases: Iterable[str], arguments: argparse.Namespace, options: Sequence[str]
) -> tuple[list[Row], int]:
    """The rows and exit code of one gemmbench process given the cases, or the --report rows."""
    if arguments.report:
        if options:
            raise InputError(f"--report runs nothing, so it cannot take {' '.join(options)}")
        return read_results(arguments.report, ["gflops"]), 0
    if "--resume" in options and not arguments.output:
        raise InputError("--resume needs -o FILE, the run to complete")
    fresh = time.strftime(f"results/{name}-%Y%m%d-%H%M%S-{os.getpid()}.csv")
    output = Path(arguments.output or fresh)
    output.parent.mkdir(parents=True, exist_ok=True)
    size_before = output.stat().st_size if output.exists() else 0
    program = program_path()
    # Naming the device keeps a machine with no GPU from spending hours on its CPU unasked.
    defaults = ["--device", "0", "--kernel", arguments.kernel]
    command = [program, *defaults, *options, "--cases", "-", "--format", "csv", "-o", str(output)]
    code = subprocess.run(command, input="\n".join(cases) + "\n", text=True).returncode
    if code and (output.stat().st_size if output.exists() else 0) == size_before:
        sys.exit(code)  # it has said why; whatever the file holds is not this run's
    print(f"The rows are in {output}", file=sys.stderr)
    return read_results([str(output)], ["gflops"]), code


def geometric_mean(values: Iterable[float]) -> float:
    """Of those that are not NaN; NaN if there are none."""
    known = [value for value in values if value > 0]
    return statistics.geometric_mean(known) if known else math.nan


def shown(value: float, template: str) -> str:
    return "" if math.isnan(value) else template.format(value)


def print_table(header: Sequence[str], alignment: str, lines: Iterable[Sequence[str]]) -> None:
    """`alignment` has a < or a > for each column."""
    table = [[" ".join(cell.split()) for cell in line] for line in (header, *lines)]
    widths = [max(map(len, column)) for column in zip(*table)]
    for line in table:
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(line, alignment, widths))
        print("  ".join(cells).rstrip())
