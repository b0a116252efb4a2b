"""scripts/compare.py, on made-up results."""

import shutil

import pytest

from result_files import FORMAT_1, row, script, write
from results import read_results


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


def verdicts(run):
    return [line.split("%  ")[-1] for line in run.stdout.split("\n\n")[0].splitlines()[1:]]


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [
        *[("tag", "a", "b"), ("block", "16x16", "32x8"), ("grid", "rows", "cols"), ("seed", 1, 2)],
        *[("args", "A B C", "B A C"), ("device", "H100", "A100"), ("order", "row", "col")],
        ("epilogue", "", "bias"),
        *[("lda", "", 520), ("stride_b", "", 0), ("offset_c", 0, 1), ("arguments", "", "2")],
        *[("power", "burst", "sustained"), ("input_hash", "", "00ff"), ("verify", "auto", "off")],
    ],
)
@pytest.mark.parametrize("ignores", [False, True])
def test_rows_that_differ_in_what_was_asked_are_not_pooled(compare, column, first, second, ignores):
    old = [row(gflops=1000, **{column: first}), row(gflops=200, **{column: second})]
    new = [old[1], old[0] | {"gflops": 800}]
    run = compare(old, new, *["--ignore", column] * ignores, code=1)
    assert verdicts(run) == ["slower", "within noise"]
    assert column in run.stdout.splitlines()[0].split()


def test_a_tag_for_each_file_does_not_keep_rows_from_pairing(compare):
    assert verdicts(compare([row(tag="before")], [row(tag="after")], code=0)) == ["within noise"]


def test_a_renamed_kernel_pairs_beside_one_that_kept_its_name(compare):
    old = [row(kernel="a.cu", source_hash=1), row(gflops=9, source_hash=2)]
    new = [row(kernel="b.cu", gflops=500, source_hash=3), old[1]]
    assert verdicts(compare(old, new, "--ignore", "kernel", code=1)) == ["slower", "within noise"]


@pytest.mark.parametrize("also", [{}, {"block": "32x32"}, {"tag": "edited"}])
def test_an_edit_that_resume_added_is_reported(compare, run, tmp_path, also):
    before = row(time_us=63, gflops=4261, source_hash="aa", block="16x16")
    after = before | {"time_us": 290, "gflops": 926, "source_hash": "bb"} | also
    both = compare([before], [before, after], code=1)
    alone = run(*script("compare.py"), tmp_path / "new.csv", code=1)
    for each in (both, alone):
        assert verdicts(each) == ["slower"]
        assert "-78.3%" in each.stdout


def test_a_fault_that_an_edit_has_fixed_no_longer_fails(compare):
    new = [row(status="wrong", source_hash="bb"), row(source_hash="cc")]
    assert "later source" in compare([row(source_hash="aa")], new, code=0).stdout


def test_sources_that_both_files_hold_are_compared_one_by_one(compare):
    old = [row(source_hash="aa"), row(gflops=200, source_hash="bb")]
    new = [old[0] | {"gflops": 800}, old[1]]
    assert verdicts(compare(old, new, code=1)) == ["slower", "within noise"]


def test_a_disturbed_row_is_no_evidence(compare):
    calm, shared = row(disturbed=""), row(gflops=600, disturbed="shared")
    other = row(64, disturbed="")
    assert verdicts(compare([calm, other], [shared, other], code=0))[0] == "disturbed"
    assert verdicts(compare([shared, other], [calm, other], code=0))[0] == "disturbed"
    assert verdicts(compare([calm], [shared, calm | {"gflops": 900}], code=1)) == ["slower"]
    compare([calm], [shared], code=2)


def test_power_states_are_never_compared_unawares(compare):
    burst, sustained = [row(power="burst")], [row(power="sustained")]
    assert "--ignore power" in compare(burst, sustained, code=2).stderr
    said = compare(burst, sustained, "--ignore", "power", code=0).stdout
    assert "was burst and is now sustained" in said
    assert "was not stated and is now burst" in compare([row()], burst, code=0).stdout


@pytest.mark.parametrize("name", ["cpu.csv", "cpu.json", "gpu.csv"])
def test_a_file_of_format_1_compares_whole_with_its_rewritten_self(run, gemmbench, tmp_path, name):
    old, new = FORMAT_1 / name, shutil.copy(FORMAT_1 / name, tmp_path)
    options = ("-s", 3, "--device", "cpu", "--seconds", 0, "--format", old.suffix[1:])
    gemmbench(*options, "-o", new, "--resume", code=0)
    said = run(*script("compare.py"), old, new, code=0).stdout
    assert f"{len(read_results([old]))} within noise, 1 new" in said
