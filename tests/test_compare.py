"""scripts/compare.py, on made-up results."""

import pytest

from result_files import row, script, write


@pytest.fixture
def compare(run, tmp_path):
    def compare(old, new, *options, code):
        files = write(tmp_path / "old.csv", old), write(tmp_path / "new.csv", new)
        return run(*script("compare.py"), *files, *options, code=code)

    return compare


@pytest.mark.parametrize(
    ("new", "options", "verdict", "code"),
    [
        ([row(gflops=1100)], [], "faster", 0),
        ([row(gflops=980)], [], "within noise", 0),
        ([row(gflops=980)], ["--threshold", 1], "slower", 1),
        ([row(gflops=900)], [], "slower", 1),
        ([row(gflops=900, noise_pct=15)], [], "within noise", 0),
        ([row(gflops=800), row(gflops=1050)], [], "within noise", 0),
        ([row(gflops=900)], ["--relative"], "within noise", 0),
        ([row(vs_cublas=1.0)], ["--relative"], "slower", 1),
        ([row(gflops=900, tile="32x32x8")], [], "slower", 1),
        ([row(status="wrong")], [], "fails", 1),
        ([row(), row(status="crashed")], [], "fails", 1),
        ([row(status="skipped")], [], "lost", 1),
        ([row(kernel="b.cu", gflops=2000)], ["--ignore", "kernel"], "faster", 0),
    ],
)
def test_verdicts(compare, new, options, verdict, code):
    assert compare([row()], new, *options, code=code).stdout.splitlines()[1].endswith(verdict)


def test_cases_pair_up_by_size_and_tile_in_any_order(compare):
    old = [row(size, tile=tile, gflops=size * tile) for size in (64, 128) for tile in (8, 16)]
    assert "4 within noise" in compare(old, old[::-1], code=0).stdout


def test_a_missing_case_fails_the_gate_unless_allowed(compare):
    old, new = [row(64), row(128)], [row(64), row(256)]
    assert "1 within noise, 1 lost, 1 new" in compare(old, new, code=1).stdout
    compare(old, new, "--allow-lost", code=0)


def test_nothing_in_common_is_an_error_with_a_way_out(compare):
    assert "--ignore kernel" in compare([row()], [row(kernel="b.cu")], code=2).stderr


def test_a_gate_that_compared_nothing_does_not_pass(compare):
    rows = [row(vs_cublas="")]
    assert "no case has a vs_cublas" in compare(rows, rows, "--relative", code=2).stderr
