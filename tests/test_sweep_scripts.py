"""The shell scripts, on the CPU."""

import shutil
from collections import Counter

import pytest

from result_files import SCRIPTS
from results import read_results

pytestmark = pytest.mark.usefixtures("program")
needs_parallel = pytest.mark.skipif(not shutil.which("parallel"), reason="needs GNU parallel")

SWEEP = ["-s", "8:40:8", "-d", "f32,i8", "-t", "4,8", "--seconds", "0"]
CASES = Counter(
    (size, dtype, tile) for size in range(8, 41, 8) for dtype in ("f32", "i8") for tile in "48"
)


def cases_in(*paths):
    return Counter((row.problem.m, row["dtype"], row["tile"][0]) for row in read_results(paths))


@pytest.mark.parametrize(
    ("name", "sizes", "column", "least"),
    [("ladder", 32, "kernel", 1), ("sweep-tiles", 32, "tile", 2), ("sweep-sizes", "8,9", "m", 2)],
)
def test_a_sweep_is_saved_and_drawn(run, tmp_path, name, sizes, column, least):
    pytest.importorskip("matplotlib")
    result = run(SCRIPTS / f"{name}.sh", "-s", sizes, "--seconds", 0, cwd=tmp_path, code=0)
    table, picture = (tmp_path / line for line in result.stdout.splitlines())
    assert table.parent == picture.parent == tmp_path / "results"
    assert len({row[column] for row in read_results([table])}) >= least
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_a_named_file_is_used_but_never_overwritten(run, tmp_path):
    pytest.importorskip("matplotlib")
    command = [SCRIPTS / "ladder.sh", "-s", 8, "--seconds", 0, "-o", "new/$(a b).csv"]
    assert run(*command, cwd=tmp_path, code=0).stdout == "new/$(a b).csv\nnew/$(a b).png\n"
    assert not run(*command, cwd=tmp_path, code=2).stdout


@pytest.mark.parametrize("name", ["ladder", "sweep-tiles", "sweep-sizes"])
def test_help_and_bad_options(run, tmp_path, name):
    assert f"usage: {name}.sh" in run(SCRIPTS / f"{name}.sh", "--help", code=0).stdout
    assert "--dtype" in run(SCRIPTS / f"{name}.sh", "-d", "f31", cwd=tmp_path, code=2).stderr
    assert not list(tmp_path.rglob("*.*"))


@needs_parallel
def test_parallel_shards_give_each_case_once_and_resume(run, tmp_path):
    tag = "{} ::: $HOME 'a',\n\"b\""
    command = [SCRIPTS / "parallel.sh", "cpu,cpu,cpu", tmp_path / "my shards", *SWEEP, "--tag", tag]
    for _ in range(2):
        result = run(*command, code=0)
        (tmp_path / "all.csv").write_text(result.stdout)
        assert cases_in(tmp_path / "all.csv") == CASES
        assert {row["tag"] for row in result.rows} == {tag}
        (tmp_path / "my shards/shard-1-of-3.csv").unlink()


@needs_parallel
@pytest.mark.parametrize(("devices", "size", "code"), [("cpu,0", "8,9", 3), ("cpu,cpu", "0", 2)])
def test_parallel_keeps_the_exit_codes(run, tmp_path, devices, size, code):
    run(SCRIPTS / "parallel.sh", devices, tmp_path, "-s", size, "--seconds", 0, code=code)


def slurm_task(run, task, count, *options, code):
    array = {"ID": task, "COUNT": count, "MIN": 1, "MAX": 3}
    env = {f"SLURM_ARRAY_TASK_{name}": value for name, value in array.items()}
    run("bash", SCRIPTS / "slurm.sbatch", *options, env=env, code=code)


def test_slurm_tasks_give_each_case_once_even_if_requeued(run, tmp_path):
    for task in (1, 2, 3, 2):
        slurm_task(run, task, 3, tmp_path, *SWEEP, "--device", "cpu", code=0)
    assert cases_in(*tmp_path.iterdir()) == CASES


def test_slurm_refuses_an_array_with_gaps_and_a_task_with_no_gpu(run, tmp_path):
    slurm_task(run, 1, 2, tmp_path, *SWEEP, code=2)
    slurm_task(run, 1, 3, tmp_path, *SWEEP, code=3)


@pytest.mark.parametrize("runner", ["slurm", pytest.param("parallel", marks=needs_parallel)])
def test_a_programs_arguments_stay_last(run, tmp_path, runner):
    (tmp_path / "mine.so").touch()
    words = (tmp_path / "shards", "--device", "cpu", "-k", tmp_path / "mine.so", "--", 64, "a b")
    if runner == "slurm":
        slurm_task(run, 1, 3, *words, code=2)
    else:
        run(SCRIPTS / "parallel.sh", "cpu", *words, code=2)
    (row,) = read_results(list((tmp_path / "shards").glob("*.csv")))
    assert row["arguments"] == "64 'a b'"
