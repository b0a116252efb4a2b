"""libgemmbench: the programs of tests/library, and launchers, which share its header."""

import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SCENARIOS = [
    "threads",
    "graphs_of_one_stream",
    "graphs_of_threads",
    "branches",
    "beside_a_capture",
    "eviction",
    "own_workspace",
]


@pytest.fixture
def built(run, pytestconfig):
    """Runs a program of tests/library, as `make test` or `make test-programs` built it."""

    def run_built(name, *arguments):
        path = Path(pytestconfig.getoption("sanitized") or ROOT / "build", "tests/library", name)
        if not path.exists():
            pytest.skip("it is built by `make test`, and only with the CUDA Toolkit")
        return run(path.resolve(), *arguments, code=0)

    return run_built


def test_what_is_kept_and_freed(built):
    built("bookkeeping")


@pytest.mark.gpu
def test_results_are_the_triple_loops(built):
    built("results")


@pytest.mark.gpu
def test_threads_streams_and_graphs_get_the_same_bits(built):
    assert built("sharing", *SCENARIOS).stdout.split() == SCENARIOS


@pytest.mark.gpu
@pytest.mark.parametrize(
    "storage",
    [
        "--lda 80 --ldb 64 --ldc 61 --offset-a 1 --offset-c 3",
        "--order col --batch 3 --stride-b 0",
        "--batch 2 --ldc 120 --stride-c 60 --beta 2",
    ],
)
def test_a_launcher_is_told_the_storage(all_ok, storage):
    all_ok("-k", ROOT / "examples/launcher.cu", "-s", "100x60x70", *storage.split())


@pytest.mark.gpu
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_a_launcher_built_against_the_first_header(run, gemmbench, all_ok, tmp_path):
    library = tmp_path / "launcher.so"
    source = ROOT / "tests/library/first_header/launcher.cu"
    run("nvcc", "-shared", "-Xcompiler", "-fPIC", "-arch=native", source, "-o", library, code=0)
    common = ["-k", library, "-s", "100x60x70"]
    all_ok(*common, "--batch", 3, "--alpha", 2, "--beta", 0.5)
    all_ok(*common, "--order", "col", "--lda", 128)
    for unknown in ("--offset-b 1", "--batch 2 --stride-a 0"):
        row = gemmbench(*common, *unknown.split()).row
        assert row["status"] == "skipped"
        assert "GEMMBENCH_ANY_STORAGE" in row["detail"]
