#!/usr/bin/env python3
"""Hunts for holes: runs random problems and prints the failures and the worst ratios to cuBLAS.

M, N, K and the batch are log-uniform, and every other problem has aligned sides. Some get a beta,
realistic data, an epilogue or padding, and some are complex, grouped or scaled. One seed always
draws the same problems. The exit code is 1 if a row is not `ok`.
"""

from __future__ import annotations

import argparse
import random
from collections.abc import Sequence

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
from results import InputError, Problem, Row, grouped

KINDS = {
    "real": ("f64", "f32", "tf32", "f16", "bf16", "e4m3", "i32", "i8", "u8"),
    "complex": ("c64", "c128"),
    "grouped": ("f16", "bf16", "e4m3", "i8", "u8"),
    "scaled": ("e4m3",),
}
TYPES = (*KINDS["real"], *KINDS["complex"])
MOST_GROUPS = 256
LAYOUTS = ("nn", "nt", "tn", "tt")
DATA = ("relu", "heavy", "triangular")
EPILOGUES = ("bias", "bias-relu", "bias-gelu")
ALIGNED = 16  # sides that are multiples of this are where cuBLAS is strongest
LEVELS = (0.97, 0.95)  # of cuBLAS: anything below the last is a hole
LATENCY_US = 10  # a call this short is bound by latency, whatever the roofline says
MOST_PROBLEMS = 50_000  # with --best, that is gemmbench's limit on a sweep
MOST_TRIES = 10_000
BEST_TAG = "best-tile"


def span(text: str) -> tuple[int, int]:
    low, _, high = text.partition(":")
    if not (low.isdigit() and (high or low).isdigit() and 1 <= int(low) <= int(high or low)):
        raise argparse.ArgumentTypeError(f"{text!r} is not N or LOW:HIGH with 1 <= LOW <= HIGH")
    return int(low), int(high or low)


def log_uniform(generator: random.Random, low: int, high: int) -> int:
    return min(high, int(low * ((high + 1) / low) ** generator.random()))


def types_of(kind: str, limits: argparse.Namespace) -> list[str]:
    return [dtype for dtype in limits.dtype if dtype in KINDS[kind]]


def draw_kind(generator: random.Random, limits: argparse.Namespace) -> str:
    """Where all are allowed, half are real."""
    allowed = limits.kind or (["real"] if limits.plain else KINDS)
    kinds: list[str] = [kind for kind in allowed if types_of(kind, limits)]
    if not kinds:
        raise InputError("no type of --dtype suits --kind")
    if len(kinds) == 1:
        return kinds[0]
    return generator.choices(kinds, [3 if kind == "real" else 1 for kind in kinds])[0]


def draw(
    generator: random.Random, limits: argparse.Namespace, multiple: int, kind: str, groups: int
) -> Problem:
    fewest, most = limits.batch if kind in ("real", "complex") else (1, 1)
    flops = 8 if kind == "complex" else 2
    for _ in range(MOST_TRIES):
        sides = [log_uniform(generator, *limits.sides) for _ in range(3)]
        m, n, k = (side + -side % multiple for side in sides)
        room = min(
            limits.max_flops / (flops * m * n * k),
            limits.max_elements / (m * k + groups * k * n + m * n),
        )
        if room >= fewest:
            # Left to the logarithm alone, hardly any problem would be a single product.
            single = fewest == 1 and generator.random() < 0.5
            batch = 1 if single else log_uniform(generator, fewest, int(min(most, room)))
            dtype, layout = (
                generator.choice(types_of(kind, limits)),
                generator.choice(limits.layout),
            )
            if kind == "complex":
                layout = "".join(generator.choice("tc") if way == "t" else way for way in layout)
            # cuBLAS has scaled calls in no other layout.
            if kind == "scaled" and "nt" in limits.layout and generator.random() < 2 / 3:
                layout = "nt"
            return Problem(dtype, m, n, k, layout, batch)
    raise InputError("next to no problem of these sizes fits --max-flops and --max-elements")


def draw_padding(generator: random.Random, problem: Problem, multiple: int) -> dict[str, int]:
    """It keeps the sides' alignment, and at most doubles a matrix."""
    a_length = problem.m if problem.layout[0] != "n" else problem.k
    b_length = problem.k if problem.layout[1] != "n" else problem.n
    return {
        name: length + multiple * generator.randint(1, min(length // multiple, 8))
        for name, length in (("lda", a_length), ("ldb", b_length), ("ldc", problem.n))
    }


def draw_settings(
    generator: random.Random, problem: Problem, kind: str, multiple: int
) -> dict[str, object]:
    is_floating = problem.dtype[0] not in "iu"
    settings: dict[str, object] = {}
    if generator.random() < 1 / 3:
        settings["beta"] = generator.choice(("1", "0.5-2i")) if kind == "complex" else 1
    if is_floating and generator.random() < 1 / 2:
        settings["init"] = generator.choice(DATA)
    if is_floating and kind in ("real", "scaled") and generator.random() < 1 / 4:
        settings["epilogue"] = generator.choice(EPILOGUES)
    if generator.random() < 1 / 4:
        settings.update(draw_padding(generator, problem, multiple))
    return settings


def draw_case(generator: random.Random, limits: argparse.Namespace, number: int) -> str:
    multiple = limits.multiple or (ALIGNED if number % 2 and not limits.plain else 1)
    kind = draw_kind(generator, limits)
    groups = log_uniform(generator, 2, MOST_GROUPS) if kind == "grouped" else 1
    problem = draw(generator, limits, multiple, kind, groups)
    settings = {} if limits.plain else draw_settings(generator, problem, kind, multiple)
    if kind == "grouped":
        settings["groups"] = groups
    if kind == "scaled" or (kind == "grouped" and problem.dtype == "e4m3" and number % 3):
        settings["scales"] = generator.choice(("row", "block"))
    return " ".join([problem.options(), *(f"--{name} {value}" for name, value in settings.items())])


def print_failures(failures: Sequence[Row]) -> None:
    print_table(
        ["not ok", "chosen", "status", "why"],
        "<<<<",
        (
            [row.options(), row["chosen"], row["status"], f"{row['fault']} {row['detail']}"]
            for row in failures
        ),
    )
    print()


def print_lowest(title: str, rows: Sequence[Row], column: str, count: int) -> None:
    print_table(
        [title, "chosen", "tile", "us", "cuBLAS us", "vs cuBLAS", "% roofline"],
        "<<<>>>>",
        (
            [
                *(row.options(), row["chosen"], row["tile"]),
                *(shown(row.figure(name), "{:.1f}") for name in ("time_us", "cublas_us")),
                shown(row.figure("vs_cublas"), "{:.2f}x"),
                shown(row.figure("pct_roofline"), "{:.1f}"),
            ]
            for row in sorted(rows, key=lambda row: row.figure(column))[:count]
        ),
    )
    print()


def print_against_best(rows: Sequence[Row], best_rows: Sequence[Row], count: int) -> None:
    best = {row.options(): row for row in best_rows}
    pairs = [(row, best[row.options()]) for row in rows if row.options() in best]
    shares = [(own.figure("gflops") / top.figure("gflops"), own, top) for own, top in pairs]
    shares.sort(key=lambda entry: entry[0])
    print_table(
        ["furthest from --tile best", "chosen", "tile", "best", "of its speed"],
        "<<<<>",
        (
            [own.options(), own["chosen"], own["tile"], top["tile"], f"{share:.0%}"]
            for share, own, top in shares[:count]
        ),
    )
    mean = geometric_mean(share for share, _, _ in shares)
    print(f"Against --tile best: {mean:.1%} in geometric mean over {len(shares)}.\n")


def print_shares(rated: Sequence[Row]) -> None:
    ratios = [row.figure("vs_cublas") for row in rated]
    for level in LEVELS:
        count = sum(ratio >= level for ratio in ratios)
        share = f"{count} of {len(ratios)} ({count / len(ratios):.1%})"
        print(f"Against cuBLAS: {share} at {level}x or better.")
    print(
        f"The geometric mean is {geometric_mean(ratios):.2f}x, and the lowest is "
        f"{min(ratios):.2f}x: {rated[ratios.index(min(ratios))].options()}"
    )


def report(rows: Sequence[Row], count: int) -> int:
    failures = [row for row in rows if row["status"] != "ok"]
    trusted = [row for row in rows if row["status"] == "ok" and not row["disturbed"]]
    by_tag = grouped(trusted, lambda row: row["tag"] == BEST_TAG)
    own, best = by_tag.get(False, []), by_tag.get(True, [])
    if failures:
        print_failures(failures)
    if own and best:
        print_against_best(own, best, count)
    long = [row for row in own if row.figure("time_us") > LATENCY_US and row["pct_roofline"]]
    if alone := [row for row in long if not row["vs_cublas"]]:
        print_lowest("furthest from the roofline, with no cuBLAS", alone, "pct_roofline", count)
    if rated := [row for row in own if row["vs_cublas"]]:
        print_lowest("slowest against cuBLAS", rated, "vs_cublas", count)
        print_shares(rated)
    if disturbed := len(rows) - len(failures) - len(trusted):
        print(f"Rows left out because their timing was disturbed: {disturbed}.")
    print(f"{len(rows) - len(failures)} of {len(rows)} rows are ok.")
    return int(bool(failures))


def main() -> int:
    parser = new_parser(__doc__)
    add = parser.add_argument
    add("-n", "--count", type=int, default=200, help="how many problems (%(default)s)")
    add("--seed", type=int, default=1, help="of the draw (%(default)s)")
    add("--sides", type=span, default="1:16384", metavar="LOW:HIGH", help="(%(default)s)")
    add(
        "--multiple",
        type=int,
        choices=(1, 8, 16, 32, 64, 128),
        help=f"round sides up to it ({ALIGNED} for every other problem)",
    )
    add("-b", "--batch", type=span, default="1:262144", metavar="LOW:HIGH", help="(%(default)s)")
    add("-d", "--dtype", type=list_of(TYPES), default=TYPES, metavar="LIST", help="(all)")
    add(
        "--kind",
        type=list_of(list(KINDS)),
        metavar="LIST",
        help=f"{', '.join(KINDS)} (all; real with --plain)",
    )
    add("-l", "--layout", type=list_of(LAYOUTS), default=LAYOUTS, metavar="LIST", help="(all)")
    add("--max-flops", type=float, default=2e11, metavar="X", help="of a problem (%(default)g)")
    add("--max-elements", type=float, default=1e8, metavar="X", help="in A, B, C (%(default)g)")
    add("--plain", action="store_true", help="draw only sizes, types and layouts, and align none")
    add("--best", action="store_true", help="run each problem with --tile best too, and compare")
    add("--worst", type=int, default=15, metavar="N", help="lines in each table (%(default)s)")
    add("--dry-run", action="store_true", help="print the problems as a --cases file")
    add_run_options(parser)
    arguments, options = parser.parse_known_args()
    if not 1 <= arguments.count <= MOST_PROBLEMS:
        raise InputError(f"--count takes 1 to {MOST_PROBLEMS}")

    generator = random.Random(arguments.seed)
    problems = [draw_case(generator, arguments, number) for number in range(arguments.count)]
    variants = ["", f" --tile best --tag {BEST_TAG}"] if arguments.best else [""]
    cases = [problem + variant for problem in problems for variant in variants]
    if arguments.dry_run:
        print("\n".join(cases))
        return 0
    rows, code = run_or_read(f"hunt-seed{arguments.seed}", cases, arguments, options)
    failed = report(rows, arguments.worst)
    return code or failed


if __name__ == "__main__":
    execute(main)
