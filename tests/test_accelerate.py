"""--accelerate and its library, around stand-ins for cuBLAS. tests/preload tests the insides."""

import re
import shutil
import signal
import sys
from pathlib import Path

import pytest

from conftest import path_option, run_command

ROOT = Path(__file__).resolve().parent.parent
NAME = "libgemmbench-preload.so"
# How many arguments each takes.
GEMMS = {
    **dict.fromkeys(["Hgemm", *(f"{letter}gemm_v2" for letter in "SDCZ")], 14),
    **dict.fromkeys([f"{letter}gemmStridedBatched" for letter in "HSDCZ"], 18),
    **{"SgemmEx": 17, "CgemmEx": 17, "GemmEx": 19, "GemmStridedBatchedEx": 23},
}
ENTRIES = {f"cublas{name}{width}": count for name, count in GEMMS.items() for width in ("", "_64")}
ENTRIES["cublasLtMatmul"] = 16
HELPERS = """cublasCreate_v2 cublasGetStream_v2 cublasGetPointerMode_v2 cublasGetMathMode
    cublasGetSmCountTarget cublasLtCreate cublasLtMatmulDescInit_internal
    cublasLtMatmulDescGetAttribute cublasLtMatrixLayoutInit_internal
    cublasLtMatrixLayoutGetAttribute"""


@pytest.fixture(scope="module")
def library(pytestconfig):
    path = path_option(pytestconfig, "program").parent / "build" / NAME
    if not path.exists():
        pytest.skip("the library needs the CUDA Toolkit")
    return path


@pytest.fixture
def accelerate(library, program, run, tmp_path):
    """Runs a command under a copy of the program, installed in a folder whose name has a space."""
    prefix = tmp_path / "my tools"
    for path, folder in ((program, "bin"), (library, "lib")):
        (prefix / folder).mkdir(parents=True)
        shutil.copy(path, prefix / folder)
    start = [prefix / "bin" / program.name, "--accelerate", "--"]
    return lambda *command, **keywords: run(*start, *command, **keywords)


def build(path, source, *flags):
    run_command("cc", "-x", "c", "-", "-x", "none", "-o", path, *flags, input=source, code=0)
    return path


def fake_cublas(folder, version):
    """Each entry gives the version if its arguments are 1, 2, 3 and so on, and else 0."""
    source = "".join(f"int {name}() {{ return 1; }}\n" for name in HELPERS.split())
    for name, count in ENTRIES.items():
        numbers = range(1, count + 1)
        parameters = ", ".join(f"int a{i}" for i in numbers)
        in_order = " && ".join(f"a{i} == {i}" for i in numbers)
        source += f"int {name}({parameters}) {{ return {in_order} ? {version} : 0; }}\n"
    name = f"libcublas.so.{version}"
    return build(folder / name, source, "-shared", "-fPIC", f"-Wl,-soname,{name}")


def client_source(function):
    """It prints what each entry returns."""
    declarations = calls = ""
    for name, count in ENTRIES.items():
        declarations += f"int {name}({', '.join(['long'] * count)});\n"
        calls += f'printf("%d ", {name}{tuple(range(1, count + 1))});\n'
    return f"#include <stdio.h>\n{declarations}int {function}() {{ {calls} return fflush(0); }}"


@pytest.fixture(scope="module")
def clients(tmp_path_factory):
    """Libraries that are linked with cuBLAS 12 and 13, and a program linked with 13."""
    folder = tmp_path_factory.mktemp("clients")
    for version in (12, 13):
        flags = [fake_cublas(folder, version), f"-Wl,-rpath,{folder}"]
        build(folder / f"{version}.so", client_source("multiply"), "-shared", "-fPIC", *flags)
    build(folder / "program", client_source("main"), *flags)
    return folder


def account(name, calls):
    return (
        rf"gemmbench: in {name} \(pid \d+\), took 0 of {calls} GEMM calls; "
        rf"cuBLAS kept {calls} too small to gain\n"
    )


def test_the_library_alone_passes_every_argument_on(library, clients, run):
    result = run(clients / "program", env={"LD_PRELOAD": library}, code=0)
    assert result.stdout == "13 " * len(ENTRIES)
    assert re.fullmatch(account("program", len(ENTRIES)), result.stderr)


def test_each_caller_gets_its_own_cublas(accelerate, clients):
    script = "import ctypes, sys\nfor path in sys.argv[1:]: ctypes.CDLL(path).multiply()"
    paths = [clients / f"{version}.so" for version in (12, 13, 12)]
    result = accelerate(sys.executable, "-c", script, *paths, code=0)
    assert result.stdout == "".join(f"{version} " * len(ENTRIES) for version in (12, 13, 12))
    assert re.fullmatch(account(r"\S+", 3 * len(ENTRIES)), result.stderr)


def test_a_fork_counts_only_its_own_calls(accelerate, clients):
    script = """import ctypes, os, sys
multiply = ctypes.CDLL(sys.argv[1]).multiply
multiply()
for calls in (0, 1):
    if not os.fork():
        sys.exit(multiply() if calls else 0)
    os.wait()
multiply()"""
    result = accelerate(sys.executable, "-c", script, clients / "13.so", code=0)
    lines = account(r"\S+", len(ENTRIES)) + account(r"\S+", 2 * len(ENTRIES))
    assert re.fullmatch(lines, result.stderr)


def test_children_speak_only_if_they_used_cuda(accelerate, clients):
    result = accelerate("bash", "-c", f"bash -c :; {clients}/program; exit 7", code=7)
    parent = r"gemmbench: in bash \(pid \d+\), took no calls: it did not use CUDA itself.*\n"
    assert re.fullmatch(account("program", len(ENTRIES)) + parent, result.stderr)


@pytest.mark.parametrize(("status", "words"), [(0, "JAX"), (3, "it did not use CUDA\n")])
def test_it_says_why_it_saw_no_call(accelerate, tmp_path, status, words):
    source = f"int cuDeviceGetCount() {{ return {status}; }}"
    driver = build(tmp_path / "libcuda.so.1", source, "-shared", "-fPIC")
    script = "import ctypes, sys; ctypes.CDLL(sys.argv[1])"
    assert words in accelerate(sys.executable, "-c", script, driver, code=0).stderr


def test_streams_and_signals_are_the_commands(accelerate):
    assert accelerate("cat", input="a\0b", code=0).stdout == "a\0b"
    accelerate("sh", "-c", "kill -TERM $$", code=-signal.SIGTERM)
    result = accelerate("sh", "-c", "echo $LD_PRELOAD; grep SigIgn /proc/$$/status", code=0)
    assert result.stdout.split() == [
        NAME,
        *run_command("grep", "SigIgn", "/proc/self/status").stdout.split(),
    ]


def test_a_file_in_the_place_of_stderr_is_left_alone(accelerate, tmp_path):
    script = "import os; os.close(2); os.open('data', os.O_CREAT | os.O_WRONLY)"
    accelerate(sys.executable, "-c", script, cwd=tmp_path, code=0)
    assert (tmp_path / "data").read_text() == ""


def test_a_command_that_cannot_start(accelerate, tmp_path):
    assert "cannot run 'no-such-command'" in accelerate("no-such-command", code=127).stderr
    accelerate(tmp_path, code=126)
    assert "needs a command" in accelerate(code=2).stderr


def test_the_library_keeps_to_itself(library, run):
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library, code=0)
    assert set(exported.stdout.split()) == set(ENTRIES)
    needed = re.findall(r"NEEDED.*\[(.*?)[.-]", run("readelf", "-d", library, code=0).stdout)
    assert set(needed) <= {"libc", "libm", "libdl", "libpthread", "ld"}


@pytest.fixture
def built(library, pytestconfig):
    folder = path_option(pytestconfig, "sanitized") or library.parent

    def path_of(name):
        if not (folder / "tests/preload" / name).exists():
            pytest.skip("it is built by `make test`")
        return folder / "tests/preload" / name

    return path_of


def test_translation(built, run):
    run(built("translation"), code=0)
    for variable in ("NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION"):
        run(built("translation"), "forwards-f32", env={variable: 1}, code=0)
    run(built("translation"), "forbids-tf32", env={"NVIDIA_TF32_OVERRIDE": 0}, code=0)


def test_what_is_taken_on_a_fake_gpu(built, run):
    assert re.fullmatch(
        r"gemmbench: in hosting \(pid \d+\), took \d+ of \d+ GEMM calls; cuBLAS kept "
        r"1 too small to gain, 1 in pedantic math, 3 with a type, mode or attribute that we lack, "
        r"1 outside the GPU's primary context, 3 for lack of memory, which changes their rounding, "
        r"2 after an error of ours; 1 failed \(refused\)\n",
        run(built("hosting"), code=0).stderr,
    )


@pytest.mark.gpu
def test_a_program_gets_the_results_of_cublas(library, gemmbench):
    client = library.parent / "tests/preload/client"
    if not client.exists():
        pytest.skip("it is built by `make test`")
    said = gemmbench("--accelerate", "--", client, code=0).stderr
    is_hopper = "sm_90" in gemmbench("--info", code=0).stdout
    assert ("took 9 of 9 GEMM calls" if is_hopper else "of 9 GEMM calls") in said
