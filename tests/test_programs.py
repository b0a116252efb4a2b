"""Whole programs, judged with no options: on a GPU, and with the CPU standing in for one."""

import re

import pytest

from conftest import ROOT, path_option
from programs.variants import GPU_VARIANTS, VARIANTS, before, plain

SIMULATE = ROOT / "tests/programs/simulator/simulate.py"


@pytest.fixture
def simulated(pytestconfig, run, monkeypatch):
    build = path_option(pytestconfig, "sanitized") or ROOT / "build"
    if not (build / "tests/programs/simulated").exists():
        pytest.skip("the simulator is built by `make test`, with a toolkit that has CUPTI")
    monkeypatch.setenv("SIMULATOR", str(build))
    return lambda *options, **keywords: run(SIMULATE, *options, **keywords)


def check(variant, result):
    row = result.rows[-1]
    assert row["status"] == variant.status, result
    if variant.status == "wrong":
        assert row["fault"].split("|")[0] in variant.verdict.split("|"), result
    cells = dict(cell.split("=") for cell in variant.cells.split())
    assert {name: row[name] for name in cells} == cells, result
    assert variant.says in result.stdout + result.stderr, result


@pytest.mark.parametrize("name", VARIANTS)
def test_simulated(simulated, tmp_path, name):
    source = VARIANTS[name].write(tmp_path / "mine.cu")
    check(VARIANTS[name], simulated("-k", source, "--seconds", 0))


def test_an_exclusive_gpu_is_vacated_for_the_program(simulated, tmp_path):
    source = plain(before("return 0", 'puts("its own words");')).write(tmp_path / "mine.cu")
    said = simulated("-k", source, "--seconds", 0, env={"SIMULATED_EXCLUSIVE": 1}, code=0)
    assert said.row["status"] == "ok"
    assert re.findall("vacated|its own words", said.stderr) == ["vacated", "its own words"]


# One of each way in which the real CUDA may differ from the fake.
ALSO_ON_THE_GPU = [
    "pitched",
    "tables",
    "variables",
    "staged_accumulates",
    "managed_no_wait",
    "stream_not_awaited",
    "large_block",
    "wrong_direction",
    "host_array_too_small",
    "host_doubles",
    "changed_after_the_copy",
    "bias_rectified",
]


@pytest.mark.gpu
@pytest.mark.parametrize("name", [*GPU_VARIANTS, *ALSO_ON_THE_GPU])
def test_on_the_gpu(gemmbench, tmp_path, name):
    variant = (VARIANTS | GPU_VARIANTS)[name]
    check(variant, gemmbench("-k", variant.write(tmp_path / "mine.cu"), "--seconds", 0))


def test_it_runs_apart_with_its_arguments_and_is_cut_short(simulated, tmp_path):
    chatter = """fputs("overwritten", fopen("notes.txt", "w"));
        printf("[%s] stdin %d\\n", argv[1], getchar());
        for (int i = 0; i < 1000; i++) printf("line %d\\n", i);"""
    source = plain(before("return 0", chatter)).write(tmp_path / "mine.cu")
    (tmp_path / "notes.txt").write_text("mine")
    result = simulated("-k", source, "--seconds", 0, "--", "a $b", cwd=tmp_path, input="x", code=0)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert "[a $b] stdin -1" in result.stderr
    assert "line 999" in result.stderr
    assert "line 500" not in result.stderr
    assert result.row["status"] == "ok"


def test_a_stated_layout_settles_what_the_program_leaves_open(simulated, tmp_path):
    source = VARIANTS["b_unspoken"].write(tmp_path / "mine.cu")
    rows = [simulated("-k", source, "--seconds", 0, "--layout", way).row for way in ("nt", "nn")]
    assert [row["status"] for row in rows] == ["ok", "wrong"]


def test_the_example_is_told_its_line(simulated):
    result = simulated("-k", ROOT / "examples/faulty/whole_program.cu", code=1)
    assert result.row["fault"] == "transfer"
    assert "cudaMemcpy at whole_program.cu:22" in result.stderr


@pytest.mark.usefixtures("simulated")
def test_verdicts_counts_what_differs_from_the_labels(run, tmp_path):
    for name in ("plain", "no_upload"):
        VARIANTS[name].write(tmp_path / f"{name}.cu")
    labels = ["file,status,fault", "plain.cu,wrong,race", "no_upload.cu,wrong,launch|transfer"]
    (tmp_path / "manifest.csv").write_text("\n".join(labels))
    command = [ROOT / "scripts/verdicts.py", tmp_path / "manifest.csv", "--program", SIMULATE]
    result = run(*command, "--options=--seconds 0", code=1)
    assert "1 of 2 as labelled; 1 wrong called ok; 0 right called wrong" in result.stdout
