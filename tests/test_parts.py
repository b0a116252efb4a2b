"""A user's file with several rows, and what a terminal shows of it, against scripted_bench.c."""

import csv
import re
from pathlib import Path

import pytest

KERNELS = ["three.cu:naive", "three.cu:tiled_with_a_long_name", "three.cu:vector"]
TILES = ("-D", "TILE=GB_TILE_M", "-t")


@pytest.fixture
def program(scripted_program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["one.cu", "three.cu"]:
        Path(name).write_text("__global__ void kernel() {}")
    return scripted_program


def cells(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def saved_rows():
    return list(csv.DictReader(Path("rows.csv").read_text().splitlines()))


@pytest.mark.parametrize(
    ("tag", "status", "code"), [("", "ok", 0), ("wrong", "wrong", 1), ("crash", "crashed", 1)]
)
def test_each_part_has_a_row_with_its_own_name_and_size(gemmbench, tag, status, code):
    rows = gemmbench("-k", "three.cu", "--tag", tag, code=code).rows
    assert cells(rows, "kernel", "m", "status", "part", "parts") == [
        (KERNELS[0], "100000", "ok", "1", "3"),
        (KERNELS[1], "100001", status, "2", "3"),
        (KERNELS[2], "100002", "ok", "3", "3"),
    ]


def test_a_files_only_kernel_keeps_the_files_name(gemmbench):
    rows = gemmbench("-k", "one.cu,one.cu:all", code=0).rows
    assert cells(rows, "kernel", "chosen") == [("one.cu", "naive"), ("one.cu:naive", "")]


@pytest.mark.parametrize("kept", [[1], [2], [3], [1, 2], [1, 3], [1, 2, 3]])
def test_resume_runs_the_parts_that_are_missing(gemmbench, kept):
    options = ("-k", "three.cu", "--tag", "wrong", "-o", "rows.csv", "--resume")
    gemmbench(*options, code=1)
    lines = Path("rows.csv").read_text().splitlines(keepends=True)
    before = "".join(lines[number] for number in [0, *kept])
    Path("rows.csv").write_text(before)
    gemmbench(*options, code=1)
    assert Path("rows.csv").read_text().startswith(before)
    assert sorted(row["kernel"] for row in saved_rows()) == KERNELS


def test_resume_tries_a_skipped_part_again(gemmbench):
    options = ("-k", "three.cu,three.cu", "--tag", "wrong", "-o", "rows.csv", "--resume")
    gemmbench(*options, code=1)
    text = Path("rows.csv").read_text()
    Path("rows.csv").write_text(text.replace("4096,,wrong", "4096,,skipped", 1))
    gemmbench(*options, code=1)
    assert [row["part"] for row in saved_rows()] == list("131232")
    assert "skipped" not in {row["status"] for row in saved_rows()}


def test_stating_a_default_is_another_case_for_a_users_file(gemmbench):
    lines = ["--seed 1", "-s 4096", "-l nn", "-b 1", "--beta 0", "--alpha 1", "--order row", "-I ."]
    lines += ["--op gemm", "-d f32", "-- ''", "-- a b", "-- 'a b'"]
    rows = gemmbench("-k", "one.cu", "--cases", "-", input="\n".join(lines), code=0).rows
    assert len({row["case_id"] for row in rows}) == len(lines)


def test_a_plain_c_file_gets_the_cpu_and_its_size(gemmbench):
    Path("plain.c").write_text("void multiply(int n, float *a, float *b, float *c) {}")
    rows = gemmbench("-k", "plain.c,naive", code=0).rows
    assert cells(rows, "device", "m") == [("scripted -1", "512"), ("scripted 0", "4096")]


def test_each_part_has_a_best_tile_of_its_own(gemmbench):
    rows = gemmbench("-k", "three.cu", *TILES, "best", "--tag", "wrong-at-16", code=1).rows
    assert cells(rows, "kernel", "tile") == list(zip(KERNELS, ["32x32", "16x16", "32x32"]))


def test_shards_deal_out_files_that_settle_their_own_sizes(gemmbench):
    shards = [gemmbench("-k", "three.cu,one.cu", "--shard", f"{i}/2", code=0) for i in range(2)]
    assert [[row["kernel"] for row in run.rows] for run in shards] == [KERNELS, ["one.cu"]]


def test_a_table_that_outgrows_its_header_gets_another(gemmbench):
    lines = gemmbench(
        "-k", "one.cu,three.cu,naive", "--format", "table", code=0
    ).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["kernel", "one.cu", "kernel", *KERNELS, "naive"]
    assert {line.index(" ok ") for line in lines[3:]} == {lines[2].index(" status ")}


def test_a_terminal_gets_a_table_and_a_sentence(gemmbench, on_terminal):
    header, _, _, sentence = on_terminal("-k", "one.cu", code=0).splitlines()
    assert header.split()[:2] == ["kernel", "problem"]
    assert re.sub(r"worker \d+ prepared \d+", "DETAIL", sentence) == (
        "one.cu is right at f32 100000x4096x4096, with blocks of 16x16 threads in a grid of 8x4, "
        "within limits (multiples of 16; DETAIL): it takes 65.0 us (20.0 GFLOP/s), and cuBLAS is "
        "4.00 times as fast."
    )
    assert on_terminal("-k", "one.cu", "--format", "csv", code=0).startswith("kernel,dtype")
    assert on_terminal("-k", "naive", code=0).startswith("kernel,dtype")
    assert gemmbench("-k", "one.cu", code=0).stderr == ""


def test_a_sweep_ends_in_a_sentence_for_each_kernel(on_terminal):
    shown = on_terminal("-k", "three.cu", *TILES, "all", "--tag", "wrong-at-16", code=1)
    first, second, _ = shown.splitlines()[-3:]
    assert first.startswith(f"{KERNELS[0]} is right in all 3 cases, and does best at f32 100000x")
    assert "33.0 us" in first
    assert second.startswith(f"{KERNELS[1]} is wrong in 1 of 3 cases, first at f32 100001x")
