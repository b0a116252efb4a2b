#!/usr/bin/env python3
"""Run gemmbench on every file of a manifest, and count how often it gives the labelled verdict.

The manifest is a CSV file beside the files, with the columns file, status and fault, and perhaps
options and kind. A status is ok, wrong or limited (ok with limits, or wrong); a fault is every
acceptable first fault, joined by |.
"""

import argparse
import csv
import io
import shlex
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

FAILURES = ("wrong", "crashed", "timeout")


@dataclass
class Outcome:
    label: dict[str, str]
    row: dict[str, str]  # the worst of the file's rows
    seconds: float

    @property
    def failed(self) -> bool:
        return self.row["status"] in FAILURES

    @property
    def as_labelled(self) -> bool:
        if self.failed:
            first_fault = self.row["fault"].split("|")[0]
            return self.label["status"] != "ok" and first_fault in self.label["fault"].split("|")
        limited = self.label["status"] == "limited" and bool(self.row.get("limits"))
        return self.row["status"] == "ok" and (self.label["status"] == "ok" or limited)


def severity(row: dict[str, str]) -> int:
    return 2 if row["status"] in FAILURES else row["status"] == "ok"


def judge(label: dict[str, str], arguments: argparse.Namespace) -> Outcome:
    command = [arguments.program, "-k", str(arguments.manifest.parent / label["file"])]
    command += ["--format", "csv", *shlex.split(arguments.options)]
    command += shlex.split(label.get("options") or "")
    start = time.monotonic()
    run = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    seconds = time.monotonic() - start
    if arguments.logs:
        (arguments.logs / f"{Path(label['file']).name}.log").write_text(run.stderr + run.stdout)
    rows = list(csv.DictReader(io.StringIO(run.stdout)))
    no_row = {"status": "no row", "fault": "", "detail": run.stderr.strip()}
    outcome = Outcome(label, max(rows, key=severity, default=no_row), seconds)
    row = outcome.row
    size = "x".join(row[side] for side in "mnk" if row.get(side))
    line = f"{'' if outcome.as_labelled else 'MISS':4} {label['file']:24} {seconds:5.1f} s"
    line += f"  {len(rows)} {row['status']:8} {row.get('dtype', ''):4} {size:16} {row['fault']}"
    if not outcome.as_labelled:
        line += f"\n       labelled {label['status']} {label['fault']}; {row['detail'][:300]}"
    print(line, flush=True)
    return outcome


def summarise(outcomes: list[Outcome]) -> None:
    right = sum(outcome.as_labelled for outcome in outcomes)
    passed = sum(o.label["status"] == "wrong" and o.row["status"] == "ok" for o in outcomes)
    blamed = sum(o.label["status"] == "ok" and o.failed for o in outcomes)
    seconds = [outcome.seconds for outcome in outcomes]
    print(
        f"{right} of {len(outcomes)} as labelled; {passed} wrong called ok; "
        f"{blamed} right called wrong; "
        f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("files", nargs="*", help="only these, in this order")
    parser.add_argument("--kind", help="only the files of these kinds, with commas between")
    parser.add_argument("--jobs", type=int, default=1, help="so many at once")
    parser.add_argument("--options", default="", help="for gemmbench, as in --options='-v'")
    parser.add_argument("--logs", type=Path, help="a folder for all that each run prints")
    parser.add_argument("--program", default=str(Path(__file__).resolve().parents[1] / "gemmbench"))
    arguments = parser.parse_intermixed_args()
    with arguments.manifest.open(newline="", encoding="utf-8") as manifest:
        labels = list(csv.DictReader(manifest))
    if arguments.kind:
        labels = [label for label in labels if label["kind"] in arguments.kind.split(",")]
    if arguments.files:
        labels = [label for name in arguments.files for label in labels if label["file"] == name]
    if not labels:
        parser.error("the manifest lists no such file")
    if arguments.logs:
        arguments.logs.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        outcomes = list(pool.map(lambda label: judge(label, arguments), labels))
    summarise(outcomes)
    return 0 if all(outcome.as_labelled for outcome in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
