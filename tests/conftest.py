"""What all tests share: the program under test, a private kernel cache, and the `gpu` marker.

A test marked `gpu` runs the ordinary program. Every other test runs the sanitized one with the
GPUs hidden, so that it sees the same machine everywhere.
"""

import contextlib
import csv
import fcntl
import io
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
GPU_TESTS_END = 0.85  # as a share of the other tests, of which the last are short
SANITIZER_OPTIONS = {
    # A crash must reach the supervisor as a signal and a huge allocation must return NULL, as they
    # do in the ordinary program. The CUDA driver maps memory in the shadow gap.
    "ASAN_OPTIONS": "handle_segv=0:allocator_may_return_null=1:protect_shadow_gap=0",
    "LSAN_OPTIONS": f"suppressions='{ROOT}/tests/leaks.txt':print_suppressions=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


class Run:
    """A finished process."""

    def __init__(self, process):
        self.returncode = process.returncode
        self.stdout = process.stdout.decode(errors="replace")
        self.stderr = process.stderr.decode(errors="replace")

    def __repr__(self):
        return f"exit {self.returncode}\n{self.stdout}{self.stderr}"

    @property
    def rows(self):
        """stdout as CSV: a dict for each row."""
        return list(csv.DictReader(io.StringIO(self.stdout, newline="")))

    @property
    def row(self):
        """The only row."""
        assert len(self.rows) == 1, self
        return self.rows[0]


def run_command(*command, code=None, input="", env=None, cwd=None, timeout=300):
    """Runs a command. A sanitizer's report fails the test, as does an exit other than `code`."""
    run = Run(
        subprocess.run(
            [str(word) for word in command],
            input=input.encode() if isinstance(input, str) else input,
            env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
            cwd=cwd,
            timeout=timeout,
            capture_output=True,
        )
    )
    # A worker's report does not change the supervisor's exit code, so look for the text.
    assert "Sanitizer:" not in run.stderr, run
    assert ": runtime error: " not in run.stderr, run
    assert code is None or run.returncode == code, run
    return run


def pytest_addoption(parser):
    parser.addoption("--program", default=ROOT / "gemmbench", help="the ordinary program")
    parser.addoption("--sanitized", help="the folder of the sanitized build; `make test` gives it")
    parser.addoption("--gpu-cache", help="a folder that keeps the GPU tests' kernels between runs")


def pytest_collection_modifyitems(items):
    """Spreads the tests that queue for the GPU evenly among those that keep the cores busy.

    The lengthy ones come first, or the run would end with one core at work. Those that need the GPU
    to themselves follow the others that use it, while the cores still have work.
    """
    on_gpu = [item for item in items if item.get_closest_marker("gpu")]
    others = [item for item in items if not item.get_closest_marker("gpu")]
    spans = ((on_gpu, GPU_TESTS_END), (others, 1))
    places = {item: end * at / len(kind) for kind, end in spans for at, item in enumerate(kind)}
    for marker, place in (("lengthy", -1), ("alone", GPU_TESTS_END)):
        places |= {item: place for item in items if item.get_closest_marker(marker)}
    items.sort(key=places.__getitem__)


def path_option(config, name):
    """As it was meant when pytest started, whatever folder a test has moved to."""
    value = config.getoption(name)
    return value and (config.invocation_params.dir / value).resolve()


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        # The scripts' `env python3` is to find the Python that has the tests' packages.
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        if "PYTEST_XDIST_WORKER" in os.environ:
            # OpenMP's idle threads would spin, on cores that the other workers need.
            patch.setenv("OMP_NUM_THREADS", "2")
            patch.setenv("OMP_WAIT_POLICY", "passive")
        for name, value in SANITIZER_OPTIONS.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="session")
def _why_no_gpu(pytestconfig):
    program = path_option(pytestconfig, "program")
    probe = run_command(program, "--device", 0, "--info")
    # Only the machine's failure excuses a test: any other leaves the tests to run and show it.
    return probe.stderr.strip() if probe.returncode == 3 else None


@pytest.fixture(scope="session")
def _common_folder(tmp_path_factory):
    """Parallel workers have their folders side by side in it."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(autouse=True)
def _gpu_or_none(request, monkeypatch, _common_folder):
    if not request.node.get_closest_marker("gpu"):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
        yield
        return
    if reason := request.getfixturevalue("_why_no_gpu"):
        pytest.skip(reason)
    cache = path_option(request.config, "gpu_cache") or _common_folder / "gpu-cache"
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    is_alone = request.node.get_closest_marker("alone")
    with open(_common_folder / "gpu-lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if is_alone else fcntl.LOCK_SH)
        yield


@pytest.fixture
def program(request, monkeypatch):
    """The path of the program that this test is to run. The scripts find it in $GEMMBENCH."""
    path = path_option(request.config, "program")
    sanitized = path_option(request.config, "sanitized")
    if sanitized and not request.node.get_closest_marker("gpu"):
        path = sanitized / "gemmbench"
    monkeypatch.setenv("GEMMBENCH", str(path))
    return path


@pytest.fixture
def sanitized(pytestconfig):
    """The folder of the sanitized build, for a test whose program only that build has."""
    folder = path_option(pytestconfig, "sanitized")
    if not folder:
        pytest.skip("its program is built by `make test`")
    return folder


@pytest.fixture
def scripted_program(sanitized):
    """The program with scripted_bench.c, which needs no GPU."""
    return sanitized / "tests/scripted"


@pytest.fixture
def on_terminal(program):
    """on_terminal("-k", "mine.cu", code=0): all that a terminal is sent."""

    def watch(*options, code):
        screen, terminal = pty.openpty()
        shown = b""
        command = [program, *map(str, options)]
        with subprocess.Popen(command, stdout=terminal, stderr=terminal) as process:
            os.close(terminal)
            with open(screen, "rb", buffering=0) as file, contextlib.suppress(OSError):  # EIO
                while more := file.read(4096):
                    shown += more
        assert process.returncode == code, shown
        return shown.decode()

    return watch


@pytest.fixture
def run():
    """run("make", "dist", code=0): any command, with the keywords of run_command."""
    return run_command


@pytest.fixture
def gemmbench(program):
    """gemmbench("-s", 64, "-k", "cpu", code=0).rows, with the keywords of run_command."""
    return lambda *options, **keywords: run_command(program, *options, **keywords)


@pytest.fixture
def all_ok(gemmbench):
    """Runs a sweep briefly, and gives its rows. Only the GPU's age excuses one that is not `ok`."""

    def check(*options, **keywords):
        result = gemmbench(*options, "--seconds", 0, **keywords)
        rows = [row for row in result.rows if "needs sm_" not in row["detail"]]
        assert result.rows, result
        if not rows:
            pytest.skip(result.rows[0]["detail"])
        assert [row for row in rows if row["status"] != "ok"] == []
        return rows

    return check
