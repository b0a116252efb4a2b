"""Functions in Python files. NumPy runs them on the CPU, through the same adapter and C code."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

numpy = pytest.importorskip("numpy")

SMALL = ("-s", "48x40x24")
PLAIN = "def matmul(a, b):\n    return a @ b\n"


@pytest.fixture
def judge(gemmbench, tmp_path, monkeypatch):
    """judge(source, *options): runs it as the file mine.py, after an import of NumPy."""
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # idle ones spin, and slow the checker

    def run(source, *options, entry="", **keywords):
        path = tmp_path / "mine.py"
        path.write_text("import numpy as np\n" + textwrap.dedent(source))
        return gemmbench("-k", f"{path}{entry}", "--seconds", 0, *options, **keywords)

    return run


def test_a_sweep_keeps_one_interpreter_and_stdout_stays_csv(judge):
    run = judge(
        """
        print("imported ✅")
        def matmul(a, b):
            print("called")
            return a @ b
        """,
        *("-s", "8,24x16x40", "-d", "f32,f64,c64", "-l", "nn,tt", "-b", "1,2"),
        code=0,
    )
    assert [row["status"] for row in run.rows] == ["ok"] * 24
    assert run.stderr.count("imported ✅") == 1
    assert run.stderr.count("called") == 24


@pytest.mark.parametrize(
    ("source", "options", "cells"),
    [
        ("def f(a, b, c): np.matmul(a, b, out=c)", "--lda 50 --ldc 70", {}),
        ("def f(out, a, b): out[:] = a @ b", "--order col", {}),
        ("def f(a, b, c, alpha, beta=0): c[:] = alpha * a @ b + beta * c", "--beta 2", {}),
        ("def f(a, b, c): c += a @ b", "--beta 1", {}),
        ("def f(a, b, bias): return a @ b + bias", "--epilogue bias", {}),
        ("def f(a, b): return a + b", "--op add -s 48x40", {}),
        ("def f(a, b, c, M, N, K): c[:M, :N] = a[:, :K] @ b", "", {}),
        ("def solve(a, b, c, M, N, K): c[:] = 0; c[:M, :K] = a[:, :N] @ b[:N, :K]", "", {}),
        (
            "def f(a, b, offs):\n"
            " return np.vstack([x @ w for x, w in zip(np.split(a, offs[:-1]), b)])",
            "--groups 5+0+43 -d f16",
            {},
        ),
        ("matmul = lambda a, b: (a @ b, None)", "", {}),
        ("def f(x, w): return x @ w.T", "", {"layout": "nt", "limits": "takes B as N x K"}),
        ("def f(a, b):\n assert b.flags.f_contiguous\n return a @ b", "", {"layout": "nt"}),
        ("def f(a, b):\n assert a.ndim == 3\n return a @ b", "", {"batch": "3"}),
        ("def f(a, b):\n assert a.dtype == np.float64\n return a @ b", "", {"dtype": "f64"}),
        (
            "def f(a, b):\n assert a.itemsize == 2\n return a.astype('f') @ b.astype('f')",
            "",
            {"dtype": "f16", "out": "f32"},
        ),
    ],
)
def test_it_is_called_as_it_was_written(judge, source, options, cells):
    row = judge(source, *SMALL, *options.split(), code=0).row
    assert {name: row[name] for name in ("status", *cells)} == {"status": "ok", **cells}


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("c[:] = a[:, :-1] @ b[:-1]", "k-range"),
        ("c[:-1] = a[:-1] @ b", "unwritten"),
        ("c += a @ b", "reads-c"),
        ("c[:] = a @ b; a[0, 0] += 1", "writes-input"),
        ("c[:] = kept.setdefault(a.shape, a @ b)", "stale-sum"),
        ("c[:] = a @ kept.setdefault(b.shape, b.copy())", "stale-sum"),
        ("r = np.zeros_like(c); r[1:] = a[1:] @ b; return r", "unwritten"),
        ("return (a @ b).T", "launch"),
    ],
)
def test_its_fault_is_named(judge, body, fault):
    row = judge(f"kept = {{}}\ndef f(a, b, c): {body}", *SMALL, code=1).row
    assert (row["status"], row["fault"].split("|")[0]) == ("wrong", fault)


def test_an_assertion_on_the_size_is_a_limit_or_a_refusal(judge):
    source = """
        def matmul(a, b):
            assert a.shape[1] % 64 == 0, "K is ragged"
            return a @ b
        """
    assert judge(source, code=0).row["limits"] == "K a multiple of 64"
    row = judge(source, "-s", 40, code=2).row
    assert row["status"] == "skipped"
    assert row["detail"] == "it raises AssertionError at mine.py:4: K is ragged"


def test_square_matrices_are_a_limit_only_if_it_asks_for_them(judge):
    asks = "def f(a, b):\n assert a.shape == b.shape\n return a @ b"
    assert "square" in judge(asks, code=0).row["limits"]
    one_size = "def f(a, b):\n n = a.shape[0]\n return a[:, :n] @ b[:n, :n]"
    assert "square" in judge(one_size, code=0).row["limits"]
    slips = "def f(a, b):\n c = np.empty_like(a)\n c[:] = a @ b\n return c"
    assert judge(slips, code=1).row["status"] == "wrong"


def test_an_exception_gives_its_traceback_once_and_one_row(judge):
    run = judge("def matmul(a, b):\n    return a @ bb\n", *SMALL, code=1)
    assert "it raises NameError at mine.py:3" in run.row["detail"]
    assert run.stderr.count("Traceback") == 1
    assert "return a @ bb" in run.stderr
    assert "gemmbench_adapter" not in run.stderr


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        ("def matmul(a, b:", "", "SyntaxError"),
        ("import absent\ndef matmul(a, b): return absent.f(a, b)", "", "No module named 'absent'"),
        ("raise SystemExit(3)\n" + PLAIN, "", "SystemExit"),
        ("def helper(x): return x", "", "no function f(a, b)"),
        ("def matmul(a, b, BLOCK): return a @ b", "", "give -D BLOCK=VALUE"),
        (PLAIN, "--alpha 2", "no parameter for alpha"),
        (PLAIN, "--beta 1", "no parameter for c"),
        (PLAIN, "-d bf16", "no bfloat16"),
    ],
)
def test_what_cannot_run_is_refused(judge, source, options, words):
    row = judge(source, *SMALL, *options.split(), code=2).row
    assert row["status"] == "skipped"
    assert words in row["detail"]


@pytest.mark.parametrize(
    ("body", "status"), [("os.abort()", "wrong"), ("time.sleep(99 * next(calls))", "timeout")]
)
def test_a_crash_or_a_hang_is_a_row(judge, body, status):
    source = f"import os, time\ncalls = iter(range(9))\ndef f(a, b):\n {body}\n return a @ b"
    assert judge(source, *SMALL, "--timeout", 0.3, code=1).row["status"] == status


def test_the_first_call_may_compile_beyond_the_timeout(judge):
    source = "import time\nwaits = [0.6]\ndef f(a, b):\n time.sleep(sum(waits)); waits.clear()\n return a @ b"  # noqa: E501
    assert judge(source, *SMALL, "--timeout", 0.3, code=0).row["status"] == "ok"


def test_answers_that_are_kept_by_content_earn_no_speed(judge):
    source = """
        import time
        kept = {}
        def matmul(a, b):
            key = a.tobytes(), b.tobytes()
            if key not in kept:
                time.sleep(0.02)
                kept[key] = a @ b
            return kept[key]
        """
    row = judge(source, *SMALL, code=2).row
    assert (row["status"], row["time_us"]) == ("skipped", "")
    assert "keeps answers" in row["detail"]


def test_its_own_tests_and_benchmarks_are_not_run(judge):
    source = """
        import a_missing_plotter
        a_missing_plotter.style()
        scales = []
        for each in (2, 0.5):
            scales.append(each)
        def reference(a, b): return a @ b
        def _inner(a, b, c): c[:] = scales[0] * scales[1] * a @ b
        def matmul(a, b):
            c = np.empty((len(a), b.shape[1]), a.dtype)
            _inner(a, b, c)
            return c
        def matmul_by_rows(a, b): return np.stack([row @ b for row in a])
        register_fake = lambda function: function
        @register_fake
        def fake_matmul(a, b): return a
        def benchmark(a, b): return matmul(a, b)
        c = matmul(None, None)
        assert c.all()
        a_missing_plotter.show(benchmark(1, 2))
        open("/no/such/results.csv", "w")
        if __name__ == "__main__":
            raise SystemExit
        """
    rows = judge(source, *SMALL, code=0).rows
    assert [(row["kernel"].split(":")[1], row["status"]) for row in rows] == [
        ("matmul", "ok"),
        ("matmul_by_rows", "ok"),
    ]
    assert judge(source, *SMALL, entry=":reference", code=0).row["status"] == "ok"
    assert "defines no other" in judge(source, *SMALL, entry=":other", code=2).row["detail"]


def test_settings_reach_keywords_constants_and_constructors(judge):
    source = """
        WIDTH = 1
        AREA = WIDTH * 2
        class ModelNew:
            def __init__(self, depth=0): self.depth = depth
            def __call__(self, a, b, mode="", *, kind=None, flag=False):
                print("given", AREA, self.depth, mode, kind.__name__, flag)
                return a @ b
        """
    settings = ["WIDTH=GB_TILE_N", "depth=-3", "mode=fast", "kind=np.int8", "flag=True", "other=1"]
    run = judge(source, *SMALL, "--tile", "4x8", *(f"-D{each}" for each in settings), code=0)
    assert "given 16 -3 fast int8 True" in run.stderr
    assert re.findall(r"-D (\w+) names no", run.stderr) == ["other"]


def test_files_import_their_own_siblings_and_are_hashed_with_them(gemmbench, tmp_path):
    paths = []
    for name, factor in (("right one", 1), ("wrong", 2)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "helper.py").write_text(f"import numpy\nFACTOR = {factor}\n")
        source = "from helper import FACTOR\ndef f(a, b):\n    return FACTOR * a @ b\n"
        paths.append(tmp_path / name / "mine.PY")
        paths[-1].write_text(source, encoding="utf-8-sig", newline="\r\n")
    rows = gemmbench("-k", ",".join(map(str, paths)), *SMALL, "--seconds", 0, code=1).rows
    assert [row["status"] for row in rows] == ["ok", "wrong"]
    assert rows[0]["source_hash"] != rows[1]["source_hash"]


@pytest.fixture
def environment(tmp_path):
    """A virtual environment that also sees NumPy: its site-packages, and a PATH for it."""
    root = tmp_path / "my env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root], check=True)
    (site,) = root.glob("lib/*/site-packages")
    (site / "numpy.pth").write_text(str(Path(numpy.__file__).parents[1]))
    return site, {"PATH": f"{root / 'bin'}:{os.environ['PATH']}"}


def test_it_runs_in_the_python3_on_path(judge, environment):
    site, variables = environment
    (site / "installed.py").write_text(PLAIN)
    source = "import installed\ndef f(a, b): return installed.matmul(a, b)"
    assert judge(source, *SMALL, env=variables, code=0).row["status"] == "ok"
    assert "needs python3" in judge(source, *SMALL, env={"PATH": site}, code=2).row["detail"]


@pytest.mark.parametrize(("minor", "is_adopted"), [(0, False), (99, True)])
def test_only_a_newer_cuda_of_pythons_replaces_ours(
    judge, run, program, environment, minor, is_adopted
):
    found = re.search(r"libcudart\.so\.(\d+) => (\S+)", run("ldd", program).stdout)
    if not found:
        pytest.skip("this build has no CUDA")
    site, variables = environment
    (site / f"nvidia_cuda_runtime-{found[1]}.{minor}.0.dist-info").mkdir()
    copy = site / f"nvidia/cuda_runtime/lib/libcudart.so.{found[1]}"
    copy.parent.mkdir(parents=True)
    copy.write_bytes(Path(found[2]).read_bytes())
    source = "print(open('/proc/self/maps').read())\n" + PLAIN
    assert (str(copy) in judge(source, *SMALL, env=variables, code=0).stderr) == is_adopted


def test_tuning_reaches_keywords_and_skips_what_raises(judge):
    source = """
        def matmul(a, b, step=1):
            if step == 3:
                return a @ undefined
            assert step != 4
            return a @ b if step < 5 else a @ b + 1
        """
    run = judge(source, *SMALL, "--tune", "step=2:5:1")
    statuses = {row["defines"]: row["status"] for row in run.rows}
    assert statuses == {"step=2": "ok", "step=3": "skipped", "step=4": "skipped", "step=5": "wrong"}
    assert "Traceback" not in run.stderr
