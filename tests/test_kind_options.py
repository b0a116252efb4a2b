"""The options and columns of complex, grouped and scaled products, and of narrow sums."""

import pytest

from result_files import FORMAT_2, row, script, write

# Such rows are skipped, but have all that was asked for.
UNRUN = ("-k", "naive", "--device", "cpu")


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        *[(text, ("1", "2")) for text in ("1+2i", "1+2j", "(1+2j)", "1 + 2I", "+1e0+.2e+1i")],
        ("-i", ("0", "-1")),
        ("0.5j", ("0", "0.5")),
        ("-1-i", ("-1", "-1")),
        ("3", ("3", "0")),
    ],
)
def test_a_complex_number_is_read_as_people_write_it(gemmbench, text, parts):
    found = gemmbench("-d", "c64", "--alpha", text, "--beta", text, *UNRUN).row
    assert (found["alpha"], found["alpha_imag"]) == (found["beta"], found["beta_imag"]) == parts


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        *[
            (f"-d c64 --beta {text}", "not a finite number")
            for text in ("1+2", "2i+1", "1+", "(1+2i", "1+2ii", "inf", "1e999i", "-")
        ],
        ("-d c64 --alpha 0i", "no product"),
        ("--alpha 1+2i", "f32 takes a real number"),
        ("-l cn", "needs c64 or c128"),
        ("--groups 4", "groups need"),
        ("-d f16 --groups 0", "from 1 to 1024"),
        ("-d f16 --groups 0+0", "must have from 1"),
        ("-d f16 --groups 3+", "not a whole number"),
        ("-d f16 --groups " + "1+" * 1024 + "1", "more than 1024 groups"),
        ("-d f16 -s 8 --groups 3+4", "7 rows in all, but M is 8"),
        ("-d f16 --groups 2 -b 2", "cannot be a batch"),
        ("-d f16 --scales row", "scales need e4m3"),
        ("-d bf16 --sum f16", "need a product of f16"),
        ("-d f64 --sum f32", "f64 is summed in f64"),
        ("--as sm_90", "it takes sm_75"),
        *[
            (f"--as 86 {rival}", f"cannot go with {rival}")
            for rival in ("-k cublas", "-k cpu", "--device cpu", "--tile best", "--explain")
        ],
        ("--as 86 --tune A=1", "cannot go with --tune"),
        ("--as 86 --workload -", "cannot go with a workload"),
        ("-s 8 --accelerate -- true", "no other option"),
        ("--accelerate -s 8 -- true", "no other option"),
    ],
)
def test_a_senseless_request_is_refused_by_name(gemmbench, options, complaint):
    assert complaint in gemmbench(*options.split(), code=2).stderr


@pytest.mark.parametrize(
    ("options", "column", "cells"),
    [
        ("-d c128 -l nn,nt,nc,tn,tt,tc,cn,ct,CC", "layout", "nn nt nc tn tt tc cn ct cc"),
        ("-d f16 -s 7 --groups none,2,3+4,4+3,3+0+4", "groups", " 2 3+4 4+3 3+0+4"),
        ("-d f16 --groups 1+2,1k+0", "m", "3 1024"),
        ("--scales none,row,block", "scales", " row block"),
        ("--sum f32,half", "sum", "f32 f16"),
    ],
)
def test_each_list_is_an_axis_whose_cases_differ(gemmbench, options, column, cells):
    rows = gemmbench(*options.split(), *UNRUN).rows
    assert [each[column] for each in rows] == cells.split(" ")
    assert len({each["case_id"] for each in rows}) == len(rows)


def test_an_imitation_needs_a_gpu_and_is_a_case_of_its_own(gemmbench):
    rows = [gemmbench("-s", 8, "--as", name, code=3).row for name in ("SM_86", "sm86", "75")]
    assert [each["as"] for each in rows] == ["sm_86", "sm_86", "sm_75"]
    assert rows[0]["case_id"] == rows[1]["case_id"] != rows[2]["case_id"]


def test_the_longest_list_of_groups_is_written_whole(gemmbench):
    groups = "+".join(["10000000"] * 108 + ["1000000"] * 916)
    assert gemmbench("-d", "f16", "--groups", groups, *UNRUN).row["groups"] == groups


@pytest.mark.parametrize(
    "cell", [{"groups": "3+4"}, {"scales": "row"}, {"sum": "f16"}, {"beta_imag": 1}]
)
def test_compare_keeps_the_kinds_apart(run, tmp_path, cell):
    old, new = write(tmp_path / "old.csv", [row()]), write(tmp_path / "new.csv", [row(**cell)])
    assert "no case in common" in run(*script("compare.py"), old, new, code=2).stderr


def test_a_file_of_format_2_is_compared_and_drawn_with_a_new_one(run, gemmbench, tmp_path):
    old, new = FORMAT_2 / "cpu.csv", tmp_path / "new.csv"
    gemmbench("-s", "8,16", "-d", "f32,i8", "--device", "cpu", "--seconds", 0, "-o", new, code=0)
    assert "4 within noise" in run(*script("compare.py"), old, new, "--threshold", 1e9).stdout
    run(*script("plot.py"), old, new, "-o", tmp_path / "both.svg", code=0)
    assert "8 ok" in (tmp_path / "both.svg").read_text()
