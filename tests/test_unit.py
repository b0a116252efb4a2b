"""Runs each C program of tests/unit, as `make test` built it."""

import re
from pathlib import Path

import pytest

from conftest import run_command

TESTS = Path(__file__).parent
SKIPPED = 77  # skip_test() of check.h
LENGTHY = ("test_compile", "test_calibration", "test_user_files", "test_launches", "test_diagnosis")


def marks_of(name):
    if name.startswith("test_gpu_"):
        return [pytest.mark.gpu]
    return [pytest.mark.lengthy] if name in LENGTHY else []


PROGRAMS = [
    pytest.param(path.stem, marks=marks_of(path.stem))
    for path in sorted(TESTS.glob("unit/test_*.c"))
]


def passed(build, name):
    result = run_command(build / "tests/unit" / name, cwd=TESTS.parent, timeout=1200)
    if result.returncode == SKIPPED:
        pytest.skip(result.stderr)
    assert result.returncode == 0, result
    return result


@pytest.mark.lengthy
def test_the_ordinary_build_compiles_every_kernel(sanitized):
    assert re.fullmatch(
        r"compiled (\d+) of \1 kernels\n", passed(sanitized.parent, "test_compile").stdout
    )


@pytest.mark.parametrize("name", PROGRAMS)
def test_unit(name, sanitized):
    passed(sanitized, name)
