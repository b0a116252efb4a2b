"""Runs each C program of tests/unit, as `make test` built it."""

from pathlib import Path

import pytest

TESTS = Path(__file__).parent
SKIPPED = 77  # skip_test() of check.h
PROGRAMS = [
    pytest.param(path.stem, marks=[pytest.mark.gpu] if path.stem.startswith("test_gpu_") else [])
    for path in sorted(TESTS.glob("unit/test_*.c"))
]


@pytest.mark.parametrize("name", PROGRAMS)
def test_unit(name, run, pytestconfig):
    sanitized = pytestconfig.getoption("sanitized")
    if not sanitized:
        pytest.skip("the unit programs are built by `make test`")
    result = run(Path(sanitized, "tests/unit", name).resolve(), cwd=TESTS.parent, timeout=1200)
    if result.returncode == SKIPPED:
        pytest.skip(result.stderr)
    assert result.returncode == 0, result
