"""Rows and where they go: formats, files, failed writes, --resume and --shard."""

import csv
import json
import os
import re
import shutil
import subprocess
import time

import pytest

from result_files import FORMAT_1, FORMAT_2

QUICK = ("--device", "cpu", "--seconds", 0)
AWKWARD = '=1+2,"a"\n"case_id":"0000000000000000"\\'


def read_rows(path):
    with path.open(newline="") as file:
        if path.suffix == ".json":
            return [json.loads(line) for line in file]
        return list(csv.DictReader(file))


def sizes(path):
    return [int(row["m"]) for row in read_rows(path)]


def test_the_columns_that_scripts_rely_on_come_first(gemmbench):
    assert gemmbench("-s", 4, *QUICK, code=0).stdout.startswith(
        "kernel,dtype,m,n,k,tile,status,time_us,gflops,pct_peak,vs_cublas,op,out,layout,batch,"
        "chosen,cublas_us,gbps,pct_roofline,noise_pct,error,fault,detail,"
    )


def test_json_has_the_same_columns_with_numbers_and_nulls(gemmbench):
    options = ("-s", "4x5x6", "--alpha", 0.1, "--seed", 2**64 - 1, *QUICK)
    row = json.loads(gemmbench(*options, "--format", "json", code=0).stdout)
    assert list(row) == list(gemmbench(*options, code=0).row)
    assert (row["k"], row["alpha"], row["seed"], row["vs_cublas"]) == (6, 0.1, 2**64 - 1, None)
    assert row["gflops"] == pytest.approx(2 * 4 * 5 * 6 / row["time_us"] / 1e3, rel=1e-3)


def test_json_is_utf8_whatever_the_tag(gemmbench):
    tag = os.fsdecode("größe 行".encode() + b" gr\xf6\xdfe \xe8\xa1")
    row = json.loads(gemmbench("-s", 4, "--tag", tag, "--format", "json", *QUICK, code=0).stdout)
    assert row["tag"] == "größe 行 gr\ufffd\ufffde \ufffd\ufffd"


def test_the_table_is_aligned_and_gives_reasons(gemmbench):
    options = ("-s", "4,100x2x30", "-k", "cpu,coalesced", "-l", "nt", "--format", "table")
    header, *lines = gemmbench(*options, *QUICK, code=0).stdout.splitlines()
    assert len(header) <= 100
    assert [line[header.index("status") :].split()[0] for line in lines] == ["ok", "skipped"] * 2
    assert "f32 100x2x30 nt" in lines[3]
    assert "needs a GPU" in lines[3]


def test_a_dash_is_stdout(gemmbench, tmp_path):
    assert gemmbench("-s", 4, "-o", "rows.csv", "-o", "-", *QUICK, cwd=tmp_path, code=0).rows
    assert not list(tmp_path.iterdir())


def test_a_file_with_anything_in_it_is_never_overwritten(gemmbench, tmp_path):
    path = tmp_path / "notes.csv"
    path.write_text("my notes")
    for extra in [(), ("--resume",), ("--resume", "--format", "json")]:
        gemmbench("-s", 4, "-o", path, *extra, *QUICK, code=2)
        assert path.read_text() == "my notes"


@pytest.mark.parametrize(
    "redirect", ["-o /dev/full", ">/dev/full", "--help >/dev/full", ">&-", "-o absent/rows.csv"]
)
def test_a_failed_write_is_the_machines_failure(run, program, tmp_path, redirect):
    command = f'"$0" -s 4 --device cpu --seconds 0 {redirect}'
    assert "cannot write" in run("sh", "-c", command, program, cwd=tmp_path, code=3).stderr


def test_a_disk_that_fills_leaves_whole_rows_to_resume(run, program, tmp_path):
    path = tmp_path / "rows.csv"
    command = (program, "-s", "1:30:1", "-o", path, "--resume", *QUICK)
    run("sh", "-c", 'ulimit -f 4; exec "$@"', "sh", *command, code=3)
    assert path.read_text().endswith("\n")
    assert 0 < len(sizes(path)) < 30
    run(*command, code=0)
    assert sizes(path) == list(range(1, 31))


@pytest.mark.parametrize("form", ["csv", "json"])
def test_resume_from_a_file_cut_anywhere(gemmbench, tmp_path, form):
    path = tmp_path / f"rows.{form}"
    options = ("-s", "1,2,2,3", "--tag", AWKWARD, "--format", form, "-o", path, "--resume", *QUICK)
    gemmbench(*options, code=0)
    whole = path.read_bytes()
    in_tag = whole.rindex(b"0" * 16 + (b'""' if form == "csv" else b'\\"'))
    for size in [*range(0, len(whole), len(whole) // 7), 5, in_tag, len(whole) - 1, len(whole)]:
        path.write_bytes(whole[:size])
        gemmbench(*options, code=0)
        assert sizes(path) == [1, 2, 2, 3], size
    assert path.read_bytes() == whole


def test_resume_after_a_kill_and_no_second_writer_before_it(gemmbench, program, tmp_path):
    path = tmp_path / "rows.csv"
    lines = "-s 1:3:1\n-s 4 --seconds 60\n-s 5\n"
    options = ("--cases", "-", "-o", path, "--resume", *QUICK)
    with subprocess.Popen([program, *map(str, options)], stdin=subprocess.PIPE) as first:
        first.stdin.write(lines.encode())
        first.stdin.close()
        try:
            while first.poll() is None and not (path.exists() and len(sizes(path)) == 3):
                time.sleep(0.01)
            assert "another run" in gemmbench(*options, input=lines, code=2).stderr
        finally:
            first.kill()
    before = path.read_bytes()
    gemmbench(*options, input=lines.replace(" --seconds 60", ""), code=0)
    assert path.read_bytes().startswith(before)
    assert sizes(path) == [1, 2, 3, 4, 5]


def test_resume_tells_cases_apart_by_what_was_asked(gemmbench, tmp_path):
    path = tmp_path / "rows.csv"
    lines = ["-b 1", "-b 2", "-t 2", "-t best", "-d i8", "-l nt", "--seed 2", "--beta 1", "-D X"]
    lines += ["--tag x", "--init ones", "--cache warm", "--verify off", "-k cpu", "--op add"]
    lines += ["--order col", "--power sustained", "--stride-a 0", "--stride-b 0"]
    lines += ["--epilogue bias", "--epilogue bias-relu"]
    lines += [f"--{name}{operand} 16" for name in ("ld", "stride-", "offset-") for operand in "abc"]
    for count in [1, 4, len(lines), len(lines)]:
        options = ("-s", 4, "--cases", "-", "-o", path, "--resume", *QUICK)
        gemmbench(*options, input="\n".join(lines[:count]), code=0)
        assert len({row["case_id"] for row in read_rows(path)}) == len(sizes(path)) == count


def test_resume_keeps_an_earlier_failure_in_the_exit_code(gemmbench, tmp_path):
    path = tmp_path / "rows.csv"
    gemmbench("-s", 1, "-o", path, *QUICK, code=0)
    path.write_text(path.read_text().replace(",ok,", ",wrong,"))
    gemmbench("-s", "1,2", "-o", path, "--resume", *QUICK, code=1)


@pytest.mark.parametrize("form", ["csv", "json"])
def test_resume_replaces_the_rows_of_skipped_cases_that_now_run(gemmbench, tmp_path, form):
    path, link = tmp_path / f"rows.{form}", tmp_path / "link"
    options = ("--tag", AWKWARD, "--format", form, "-o", link, "--resume", *QUICK)
    link.symlink_to(path)
    gemmbench("-s", "1:4:1", "-k", "coalesced,cpu", *options, code=0)
    path.chmod(0o640)
    path.write_bytes(re.sub(rb"\bok\b", b"skipped", path.read_bytes(), count=3))
    gemmbench("-s", "2:5:1", "-k", "coalesced,cpu", *options, code=0)
    statuses = sorted((row["kernel"], int(row["m"]), row["status"]) for row in read_rows(path))
    assert statuses == [("coalesced", m, "skipped") for m in range(1, 6)] + [
        ("cpu", m, "ok" if m > 1 else "skipped") for m in range(1, 6)
    ]
    assert (sorted(tmp_path.iterdir()), path.stat().st_mode & 0o777) == ([link, path], 0o640)
    assert link.is_symlink()


def test_resume_fails_again_where_the_machine_does(gemmbench, tmp_path):
    path = tmp_path / "rows.csv"
    options = ("-s", "1,1000000,2", "-o", path, "--resume", *QUICK)
    gemmbench(*options, code=3)
    before = path.read_bytes()
    assert "memory" in gemmbench(*options, code=3).stderr
    assert path.read_bytes() == before


def test_resume_drops_no_rows_after_a_stray_quote(gemmbench, tmp_path):
    path = tmp_path / "rows.csv"
    options = ("-s", "1:3:1", "-o", path, "--resume", *QUICK)
    gemmbench(*options, code=0)
    edited = path.read_text().replace("uniform", 'uni"form', 1)
    path.write_text(edited)
    assert "quote" in gemmbench(*options, code=2).stderr
    assert path.read_text() == edited


@pytest.mark.parametrize("form", ["csv", "json"])
@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_resume_keeps_every_whole_row_and_the_files_line_ends(gemmbench, tmp_path, form, ending):
    path = tmp_path / f"rows.{form}"
    options = ("--format", form, "-o", path, "--resume", *QUICK)
    gemmbench("-s", "1,2", *options, code=0)
    saved = b"\xef\xbb\xbf" + ending.join(path.read_bytes().splitlines())
    path.write_bytes(saved)
    assert "cut short" not in gemmbench("-s", "1,3", *options, code=0).stderr
    assert re.fullmatch(re.escape(saved + ending) + rb"[^\r\n]+" + ending, path.read_bytes())
    path.write_bytes(path.read_bytes()[: -len(ending) - 1])
    assert "cut short" in gemmbench("-s", 1, *options, code=0).stderr
    assert path.read_bytes() == saved + ending


@pytest.mark.parametrize("folder", [FORMAT_1, FORMAT_2])
@pytest.mark.parametrize("form", ["csv", "json"])
@pytest.mark.parametrize("last_end", [b"\n", b""])
def test_resume_completes_an_earlier_format(gemmbench, tmp_path, folder, form, last_end):
    original, path = folder / f"cpu.{form}", tmp_path / f"rows.{form}"
    saved = original.read_bytes()[:-1] + last_end
    path.write_bytes(saved)
    options = ("-d", "f32,i8", "--tag", AWKWARD, "--format", form, "-o", path, "--resume", *QUICK)
    assert (
        "4 of those rows have an earlier format" in gemmbench("-s", "8,16", *options, code=0).stderr
    )
    assert path.read_bytes() == saved
    with path.open("rb") as reader:
        for _ in range(2):
            gemmbench("-s", "8,16,24", *options, code=0)
        assert reader.read() == saved  # the file was replaced, and never changed in place
    old, new = read_rows(original), read_rows(path)
    assert sizes(path) == [8, 16, 8, 16, 24, 24]
    assert [{name: row[name] for name in old[0]} for row in new[:4]] == old
    assert all(list(row) == list(new[-1]) and row["order"] == "row" for row in new)
    assert [row["power"] for row in new] == [old[0].get("power", "")] * 4 + ["burst"] * 2
    assert [row["sum"] for row in new] == [""] * 4 + ["f32", "i32"]


@pytest.mark.parametrize("folder", [None, FORMAT_2])
@pytest.mark.parametrize(
    ("delimiter", "mark", "quoting"),
    [(";", ",", csv.QUOTE_MINIMAL), ("\t", ".", csv.QUOTE_MINIMAL), (",", ".", csv.QUOTE_ALL)],
)
def test_resume_completes_a_spreadsheets_copy(
    gemmbench, tmp_path, folder, delimiter, mark, quoting
):
    path = tmp_path / "rows.csv"
    options = ("-d", "f32,i8", "--tag", AWKWARD, "-o", path, "--resume", *QUICK)
    if folder:
        shutil.copy(folder / "cpu.csv", path)
    gemmbench("-s", "8,16", *options, code=0)
    old = read_rows(path)
    old[0]["case_id"] = "1.23457E+15"
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=quoting)
        for cells in [old[0], *(row.values() for row in old), [""] * len(old[0])]:
            writer.writerow(
                [re.sub(r"^(\d+)\.(\d+(e.*)?)$", rf"\1{mark}\2", c) for c in [*cells, ""]]
            )
    saved = path.read_bytes()
    gemmbench("-s", 16, *options, code=0)
    assert path.read_bytes() == saved
    gemmbench("-s", "8,16,24", *options, code=0)
    assert sizes(path) == [8, 16, 8, 16, 8, 24, 24]
    assert [{name: row[name] for name in old[0]} for row in read_rows(path)[:4]] == old


def test_resume_runs_a_case_again_when_its_source_has_changed(gemmbench, tmp_path):
    path = tmp_path / "rows.csv"
    options = ("--tag", AWKWARD, "-o", path, "--resume", *QUICK)
    shutil.copy(FORMAT_1 / "cpu.csv", path)
    gemmbench("-s", 24, *options, code=0)
    path.write_text(re.sub(r"([0-9a-f]{16}),1,", r"\1,3,", path.read_text()))
    gemmbench("-s", "8,24", *options, code=0)
    assert sizes(path) == [8, 16, 8, 16, 24, 8]


def test_shards_under_gnu_parallel_give_each_case_once(run, gemmbench, program, tmp_path):
    if not shutil.which("parallel") or "GNU" not in run("parallel", "--version").stdout:
        pytest.skip("GNU parallel is not installed")
    sweep = ("-s", "1:5:1", "-d", "f32,i8", "-t", "2,4", *QUICK)
    shard = ("--shard", "{}/3", "-o", "{}.csv")
    command = ("parallel", "--will-cite", "-q", program, *sweep, *shard, ":::", 0, 1, 2)
    run(*command, cwd=tmp_path, env={"PARALLEL_HOME": tmp_path}, code=0)
    shards = [read_rows(tmp_path / f"{index}.csv") for index in range(3)]
    together = sorted(row["case_id"] for rows in shards for row in rows)
    assert together == sorted(row["case_id"] for row in gemmbench(*sweep, code=0).rows)
    # Ten problems, each with both of its tiles.
    assert [len(rows) for rows in shards] == [8, 6, 6]


def test_a_shard_with_no_problem_succeeds(gemmbench):
    assert gemmbench("-s", 4, "--shard", "1/2", *QUICK, code=0).rows == []
