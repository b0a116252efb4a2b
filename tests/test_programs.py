"""Whole programs, judged with no options: on a GPU, and with the CPU standing in for one."""

import pytest

from conftest import ROOT, path_option
from programs.variants import GPU_VARIANTS, VARIANTS, before, plain

SIMULATE = ROOT / "tests/programs/simulator/simulate.py"


@pytest.fixture
def simulated(pytestconfig, run):
    build = path_option(pytestconfig, "sanitized") or ROOT / "build"
    if not (build / "tests/programs/simulated").exists():
        pytest.skip("the simulator is built by `make test`, with a toolkit that has CUPTI")
    return lambda *options, **keywords: run(
        SIMULATE, *options, env={"SIMULATOR": build}, **keywords
    )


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


@pytest.mark.gpu
@pytest.mark.parametrize("name", VARIANTS | GPU_VARIANTS)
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
