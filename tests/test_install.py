"""From `make dist` to an installation that works with the sources gone."""

import importlib.util
import re
import shutil
from pathlib import Path

import pytest

from conftest import run_command
from results import read_results

ROOT = Path(__file__).resolve().parent.parent

# Each worker that took one of these tests would build an installation of its own.
pytestmark = pytest.mark.xdist_group("install")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved, and whose sources are gone."""
    folder = tmp_path_factory.mktemp("install")
    tarball, source, stage = folder / "a.tar.gz", folder / "source", folder / "my stage"
    with pytest.MonkeyPatch.context() as patch:
        for name in ("MAKEFLAGS", "MAKELEVEL", "BUILD", "PROGRAM"):
            patch.delenv(name, raising=False)
        new_files_too = "LS_FILES=--cached --others --exclude-standard"
        dist = ["dist", f"TARBALL={tarball}", f"BUILD={folder}", new_files_too]
        run_command("make", *dist, cwd=ROOT, code=0)
        source.mkdir()
        run_command("tar", "-xf", tarball, "--strip-components=1", cwd=source, code=0)
        where = ["PREFIX=/opt/gb", f"DESTDIR={stage}", "CFLAGS=-O0"]
        run_command("make", "-j4", "install", *where, cwd=source, code=0)
        moved = shutil.copytree(stage / "opt/gb", folder / "moved", symlinks=True)
        run_command("make", "uninstall", *where, cwd=source, code=0)
    assert all(path.is_dir() for path in stage.rglob("*"))
    shutil.rmtree(source)
    return moved


@pytest.fixture
def library_folder(prefix, run, monkeypatch):
    if "without the CUDA Toolkit" in run(prefix / "bin/gemmbench", "--device", 0, "--info").stderr:
        pytest.skip("the library needs the CUDA Toolkit")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(prefix / "lib/pkgconfig"))
    return prefix / "lib"


@pytest.fixture(params=["shared", "static"])
def example(request, prefix, library_folder, run, tmp_path):
    """examples/library.c, built with what pkg-config says."""
    static = ["--static"] if request.param == "static" else []
    flags = run("pkg-config", *static, "--cflags", "--libs", "gemmbench", code=0).stdout.split()
    if static:
        flags[flags.index("-lgemmbench")] = "-l:libgemmbench.a"
    source = prefix / "share/gemmbench/examples/library.c"
    run("cc", "-Wall", "-Werror", source, *flags, "-o", tmp_path / "example", code=0)
    return tmp_path / "example"


def test_the_example_fails_cleanly_without_a_gpu(example, run):
    result = run(example, code=1)
    assert re.fullmatch(r"library: no (NVIDIA driver|CUDA-capable device) .*\n", result.stderr)
    assert not result.stdout


@pytest.mark.gpu
def test_the_example_multiplies(example, run):
    result = run(example, code=0)
    assert (result.stdout, result.stderr) == ("22 28\n49 64\n", "")


def test_the_library_keeps_to_itself(library_folder, run):
    def symbols(*options):
        return set(run("nm", "--format=just-symbols", *options, code=0).stdout.split())

    public = {f"gemmbench_{name}" for name in ("create", "run", "prepare", "trim", "destroy")}
    shared, static = library_folder / "libgemmbench.so", library_folder / "libgemmbench.a"
    assert symbols("--dynamic", "--defined-only", shared) == public
    assert symbols("--extern-only", "--defined-only", static) == public
    unwanted = r"_?exit|(un)?setenv|putenv|(__)?f?printf.*|f?puts|stderr|stdout|cuda.*|cublas.*"
    assert not [
        name for name in symbols("--undefined-only", static) if re.fullmatch(unwanted, name)
    ]
    dynamic_section = run("readelf", "--dynamic", shared, code=0).stdout
    assert "[libgemmbench.so.0]" in dynamic_section
    assert not re.search(r"lib(cublas|gomp|cudart|cuda\.)", dynamic_section)
    assert b"tool/check/" not in shared.read_bytes()


def test_accelerate_finds_its_library(prefix, library_folder, run):
    result = run(prefix / "bin/gemmbench", "--accelerate", "--", "printenv", "LD_PRELOAD", code=0)
    assert result.stdout == f"{library_folder}/libgemmbench-preload.so\n"


def test_the_program_and_its_scripts(prefix, run, tmp_path, monkeypatch):
    monkeypatch.delenv("GEMMBENCH", raising=False)
    for name in ("include/gemmbench.h", "share/man/man1/gemmbench.1"):
        assert "gemmbench" in (prefix / name).read_text()
    assert list(prefix.glob("share/gemmbench/examples/*.cu"))
    for command in prefix.glob("bin/*"):
        assert "usage" in run(command, "--help", code=0).stdout.lower()

    def installed(command):
        name, *options = command.split()
        return run(prefix / "bin" / f"gemmbench-{name}", *options, cwd=tmp_path, code=0)

    installed("hunt -n 3 --sides 1:9 -b 1 --seconds 0 --device cpu -o a.csv")
    assert [row["status"] for row in read_results([tmp_path / "a.csv"])] == ["ok"] * 3
    assert "3 within noise" in installed("compare a.csv a.csv").stdout
    if importlib.util.find_spec("matplotlib"):
        assert installed("sweep-sizes -s 8,16 --seconds 0 -o b.csv").stdout == "b.csv\nb.png\n"


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_tarball_leaves_out_a_file_that_was_deleted(run, tmp_path):
    for name in ("kept", "deleted"):
        (tmp_path / name).touch()
    run("git", "init", cwd=tmp_path, code=0)
    run("git", "add", ".", cwd=tmp_path, code=0)
    (tmp_path / "deleted").unlink()
    settings = ["BUILD=build", "VERSION=1", "TARBALL=a.tar.gz"]
    run("make", "-f", ROOT / "make/install.mk", "dist", *settings, cwd=tmp_path, code=0)
    assert run("tar", "-tf", tmp_path / "a.tar.gz", code=0).stdout.split() == ["gemmbench-1/kept"]
