"""The worker and its supervisor, against scripted_bench.c, where a case's tag decides its fate."""

import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from result_files import FORMAT_1


@pytest.fixture
def program(scripted_program):
    return scripted_program


@pytest.fixture
def fates(gemmbench):
    """Runs a case for each tag."""

    def run(*tags, code):
        return gemmbench("--cases", "-", input="".join(f"--tag {tag}\n" for tag in tags), code=code)

    return run


def workers(run):
    return [row["detail"].split()[1] for row in run.rows]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def assert_ended(stderr):
    """The worker and its child, which named themselves on stderr."""
    pids = re.search(r"processes (\d+) (\d+)", stderr).groups()
    deadline = time.monotonic() + 30
    while any(map(is_running, pids)):
        assert time.monotonic() < deadline, pids
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("tag", "status", "fault", "detail"),
    [
        ("crash", "crashed", "", "signal 11"),
        ("poison", "crashed", "", "signal 11"),
        ("exit", "crashed", "", "exited with code 3"),
        ("retry", "crashed", "", "no verdict"),
        ("child-crash", "crashed", "", "signal 11"),
        ("child-hang", "timeout", "hang", "0.05 s"),
    ],
)
def test_a_death_costs_one_row_which_has_no_speed(fates, tag, status, fault, detail):
    run = fates("before", tag, "after", code=1)
    assert [row["status"] for row in run.rows] == ["ok", status, "ok"]
    row = run.rows[1]
    assert (row["fault"], row["time_us"], row["device"]) == (fault, "", "scripted 0")
    assert detail in row["detail"]
    if tag.startswith("child"):
        assert_ended(run.stderr)


def test_a_worker_lasts_until_it_is_spent(fates):
    first, second, third, fourth = workers(fates("a", "spent", "b", "c", code=0))
    assert first == second != third == fourth


def test_a_worker_that_has_grown_by_a_gibibyte_is_replaced(fates):
    first, second, third, fourth = workers(fates("a", "b", "grow", "c", code=0))
    assert first == second == third != fourth


def test_each_gpu_gets_a_worker_of_its_own(gemmbench):
    lines = "--device 0\n-k cpu\n--device 1\n--device 2\n--device 0\n"
    run = gemmbench("--cases", "-", input=lines, code=3)
    devices = ["scripted 0", "scripted -1", "scripted 1", "", "scripted 0"]
    assert [row["device"] for row in run.rows] == devices
    assert "two GPUs" in run.rows[3]["detail"]


def test_an_investigation_outlives_its_workers(fates):
    # None at first, then a crash, then a timeout, which a retry leaves as it is.
    rows = fates("investigate", "investigate", code=0).rows
    assert [row["detail"] for row in rows] == ["deaths 0211"] * 2


def test_the_machines_failure_comes_before_a_kernels(fates):
    assert fates("wrong", "machine", "a", code=3).rows[1]["detail"] == "the memory ran out"
    fates("wrong", "a", code=1)


def test_what_a_kernel_prints_is_not_a_row(fates):
    run = fates("print", code=0)
    assert run.row["status"] == "ok"
    assert "a kernel's own output" in run.stderr


def test_coming_cases_are_prepared_ahead(gemmbench):
    rows = gemmbench("-s", "1:40:1", code=0).rows
    assert [int(row["detail"].split()[-1]) for row in rows] == [*range(30, 41), *[40] * 29]


def test_defaults_on_a_gpu(gemmbench):
    def asked(*options):
        return [(row["kernel"], row["m"]) for row in gemmbench(*options, code=0).rows]

    assert asked() == asked("-t", "best") == asked("--op", "add", "-t", 8) == [("auto", "4096")]
    assert asked("-t", 8) == [("tiled", "4096")]
    assert asked("-k", "cpu") == [("cpu", "512")]
    assert asked("-k", "cpu,naive") == [("cpu", "4096"), ("naive", "4096")]
    kernels = [kernel for kernel, _ in asked("-k", "all")]
    assert (kernels[0], kernels[-1]) == ("naive", "cublas")


def test_the_best_tile_is_the_fastest_unless_one_fails(gemmbench):
    assert gemmbench("-k", "cpu", "-t", "best", code=0).row["tile"] == "64x64x64"
    row = gemmbench("-k", "cpu", "-t", "best", "--tag", "wrong-at-16", code=1).row
    assert (row["tile"], row["status"]) == ("16x16x16", "wrong")


def test_a_disturbed_rival_casts_doubt_on_the_best_tile_and_is_told_once(gemmbench):
    run = gemmbench("-s", "1,2", "-k", "cpu", "-t", "best", "--tag", "shared-at-16", code=0)
    assert [(row["tile"], row["disturbed"]) for row in run.rows] == [("64x64x64", "shared")] * 2
    assert run.stderr.count("another process") == 1


def test_a_users_launch_reaches_the_worker(gemmbench, tmp_path):
    (tmp_path / "mine.cu").touch()
    launch = {"args": "A,B,C,N", "block": "32x8", "grid": "4x2x3", "smem": "1024"}
    options = [word for name, value in launch.items() for word in (f"--{name}", value)]
    row = gemmbench("-k", tmp_path / "mine.cu", *options, code=0).row
    assert {name: row[name] for name in launch} == launch


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_whole_rows_and_no_process(program, tmp_path, ending):
    cases = tmp_path / "cases"
    cases.write_text("-s 1,2\n--tag child-wait\n")
    with subprocess.Popen(
        [program, "--cases", cases],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parent:
        started = parent.stderr.readline()
        parent.send_signal(ending)
        assert parent.wait(30) == -ending
        assert_ended(started)
        header, *rows = parent.stdout.readlines()
    assert [(row.count(","), row[-1]) for row in rows] == [(header.count(","), "\n")] * 2


def test_progress_shows_on_a_terminal_only(gemmbench, on_terminal, tmp_path):
    options = ["-s", "1:4:1", "--tag", "slow"]
    assert gemmbench(*options, code=0).stderr == ""
    shown = on_terminal(*options, "-o", tmp_path / "rows.csv", code=0)
    assert re.search(r"case 4 of 4, 0:00:\d\d left", shown)
    assert shown.endswith("\033[K")


def test_gpu_rows_of_format_1_count_as_done(gemmbench, tmp_path):
    path = Path(shutil.copy(FORMAT_1 / "gpu.csv", tmp_path))
    old = path.read_text().splitlines()
    gemmbench("-k", "naive,tiled,cublas", "-d", "f32,bf16", "-o", path, "--resume", code=0)
    new = path.read_text().splitlines()
    assert all(after.startswith(before + ",") for before, after in zip(old, new))
    assert [line.split(",")[1] for line in new[len(old) :]] == ["bf16"] * 2  # naive and tiled


def test_a_calibration_that_timed_too_little_keeps_nothing(gemmbench):
    run = gemmbench("--calibrate", "--neutral", "--seconds", 0, code=3)
    assert not run.stdout
    assert "it needs more --seconds" in run.stderr
    assert "cost profile   shipped" in gemmbench("--info", code=0).stdout
