"""Made-up result files for the tests of the scripts."""

import csv
import io
import sys
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent.parent / "scripts"
# Written by gemmbench 0.1.0.
FORMAT_1 = Path(__file__).resolve().parent / "format_1"
FORMAT_2 = FORMAT_1.with_name("format_2")
ROW = {
    **{"kernel": "auto", "dtype": "f32", "m": 512, "n": 512, "k": 512, "tile": "64x64x8"},
    **{"status": "ok", "gflops": 1000.5, "vs_cublas": 1.25, "op": "gemm", "layout": "nn"},
    **{"batch": 1, "chosen": "", "time_us": 268.3, "cublas_us": 335.4, "gbps": 11.72},
    **{"pct_roofline": 50.0, "noise_pct": 0.5, "fault": "", "detail": "", "beta": 0},
    **{"peak_gflops": 2001, "peak_gbps": 100, "device": "Some GPU", "tag": ""},
}
NO_SPEED = dict.fromkeys(("gflops", "vs_cublas", "time_us", "cublas_us", "gbps", "noise_pct"), "")


def row(size=512, **cells):
    blanks = NO_SPEED if cells.get("status", "ok") not in ("ok", "unchecked") else {}
    return ROW | dict.fromkeys("mnk", size) | blanks | cells


def as_csv(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], **{"lineterminator": "\n", **dialect})
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def write(path, rows):
    path.write_text(as_csv(rows), encoding="utf-8")
    return path


def script(name):
    """The command for a Python script, under the Python that has the tests' packages."""
    return sys.executable, SCRIPTS / name


def line_with(text, start):
    """The words of the only line that starts so."""
    (line,) = (line for line in text.splitlines() if line.startswith(start))
    return line.split()
