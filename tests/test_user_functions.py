"""Users' host functions, from the file to the verdict, with no options that describe them."""

import os
from pathlib import Path

import pytest

FUNCTIONS = Path(__file__).parent / "functions"

PRODUCT = """
void NAME(const float *a, const float *b, float *c, int n) {
    for (int i = 0; i < n * n; i++) {
        c[i] = START;
        for (int k = 0; k < n; k++)
            c[i] += a[i / n * n + k] * b[k * n + i % n];
    }
}
"""


def product(name, start="0"):
    return PRODUCT.replace("NAME", name).replace("START", start)


def verdicts(run):
    """Each row's function, with its first fault or else its status."""
    return {
        row["kernel"].partition(":")[2] or row["chosen"]: row["fault"].split("|")[0]
        or row["status"]
        for row in run.rows
    }


@pytest.fixture
def judge(gemmbench, tmp_path):
    def run(name, text, *options, entry="", **settings):
        (tmp_path / name).write_text(text)
        kernel = f"{tmp_path / name}{entry}"
        return gemmbench("-k", kernel, "-s", 40, "--seconds", 0, *options, **settings)

    return run


@pytest.mark.parametrize(
    ("name", "size", "dtype", "expected"),
    [
        ("variable_arrays.c", "60x44x52", "f64", {"product": "ok"}),
        ("returns_rows.c", "60x44x52", "i32", {"multiply": "ok"}),
        ("fortran_style.c", "60x44x52", "f64", {"dgemm_": "ok"}),
        ("structs.h", "60x44x52", "f64", {"mat_mul": "ok"}),
        ("nested_vectors.cpp", "60x44x52", "f64", {"multiply": "ok"}),
        ("matrix_class.cpp", "60x44x52", "f32", {"linear::Matrix::operator*": "ok"}),
        ("class_template.hpp", "60x44x52", "f32", {"gemm<float>": "ok"}),
        ("fixed_arrays.cpp", None, "i32", {"matmul": "ok"}),
        ("standard_arrays.cpp", None, "f64", {"matmul": "ok"}),
        ("square_vectors.cpp", None, "i32", {"operator*": "ok"}),
        ("friend_operator.cpp", "60x44x52", "f64", {"operator*": "ok"}),
        ("square_longs.cpp", None, "i32", {"multiply": "ok"}),
        ("stateless_class.cpp", "60x44x52", "i32", {"Solution::multiply": "ok"}),
        ("shape_and_valarray.cpp", "60x44x52", "f64", {"matmul": "ok"}),
        ("spans.cpp", "60x44x52", "f32", {"matmul": "ok"}),
        ("sized_template.hpp", None, "f32", {"multiply<float,48,32,40>": "ok"}),
        ("roomy_struct.c", None, "i32", {"multiply": "ok"}),
        ("graphics.cpp", None, "f32", {"Mat4::operator*": "transposed"}),
        ("short_sum.cpp", "60x44x52", "f32", {"matmul": "k-range"}),
        ("with_main.c", "50", "f32", {"mm_rows": "ok", "mm_dots": "transposed"}),
    ],
)
def test_plain_functions(gemmbench, name, size, dtype, expected):
    run = gemmbench("-k", FUNCTIONS / name, *(["-s", size] if size else []), "--seconds", 0)
    assert verdicts(run) == expected, run
    assert {(row["dtype"], row["block"]) for row in run.rows} == {(dtype, "")}
    assert "corruption" not in run.stderr
    assert run.stderr.count("multiplying") <= 1
    assert ("without optimisation" in run.stderr) == (name == "class_template.hpp")


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("streams.cu", {"ops::covering<float>": "ok", "turned": "unwritten"}),
        ("host_structs.cu", {"MatMul": "ok"}),
        ("host_vectors.cu", {"gpu_matmul": "ok"}),
        ("handle.cu", {"sgemm": "ok"}),
        ("short_copy.cu", {"matmul": "transfer"}),
        ("large_block.cu", {"solve": "launch"}),
    ],
)
def test_functions_that_launch(gemmbench, name, expected):
    run = gemmbench("-k", FUNCTIONS / name, "--seconds", 0)
    assert verdicts(run) == expected, run
    assert name != "large_block.cu" or "4096 threads; the limit is 1024" in run.stderr, run


# The signal stands for that of malloc() on a damaged heap, which a sanitizer would replace.
@pytest.mark.parametrize(
    ("start", "strays"), [("raise(SIGABRT)", True), ("(assert(n < 0), 0)", False)]
)
def test_an_abort_is_put_down_to_the_heap_unless_the_file_asserts(judge, start, strays):
    row = judge("mm.c", "#include <signal.h>\n" + product("mm", start), code=1).row
    assert (row["fault"] == "out-of-bounds") == strays


def test_a_function_is_picked_by_name_or_all_are_run(judge):
    text = product("matmul") + product("other", start="1")
    assert verdicts(judge("two.c", text, code=0)) == {"matmul": "ok"}
    assert verdicts(judge("two.c", text, entry=":other", code=1)) == {"other": "stale-sum"}
    assert verdicts(judge("two.c", text, entry=":all")) == {"matmul": "ok", "other": "stale-sum"}
    assert 'no function "third"' in judge("two.c", text, entry=":third").row["detail"]


def test_a_computation_that_builds_on_the_product_is_not_blamed(judge):
    cube = "void cube(const float *a, float *square, float *c, int n) {\n"
    cube += "    multiply(a, a, square, n); multiply(a, square, c, n); }\n"
    assert verdicts(judge("cube.c", product("multiply") + cube)) == {"multiply": "ok"}


def test_times_names_a_product_unless_they_are_printed(judge):
    text = product("mat_times") + product("print_times", start="1")
    assert verdicts(judge("times.c", text)) == {"mat_times": "ok"}


def test_sizes_by_address_as_r_passes_them(judge):
    text = product("mm").replace("int n) {", "int *nrow) { int n = *nrow;")
    assert verdicts(judge("for_r.c", text)) == {"mm": "ok"}


def test_a_function_that_cannot_be_named_does_not_hide_the_others(judge):
    text = "template <class M> void mul(M a, M b, typename M::Result c) {}\n" + product("mm")
    assert verdicts(judge("odd.cpp", text)) == {"mm": "ok"}


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="a race needs two cores")
@pytest.mark.parametrize(("clause", "right"), [("private(k)", True), ("", False)])
def test_a_loop_variable_that_threads_share(gemmbench, tmp_path, clause, right):
    text = product("mm").replace("int k = 0", "k = 0")
    text = text.replace("{", f"{{ int k;\n#pragma omp parallel for {clause}", 1)
    (tmp_path / "omp.c").write_text(text)
    run = gemmbench("-k", tmp_path / "omp.c", "-s", 400, "--seconds", 0, env={"OMP_NUM_THREADS": 4})
    assert (run.row["status"] == "ok") == right, run


def test_a_size_that_the_file_fixes(gemmbench, tmp_path):
    text = "enum { n = 1 << 5 };" + product("mm").replace(", int n", "")
    (tmp_path / "fixed.c").write_text(text)
    row = gemmbench("-k", tmp_path / "fixed.c", "--seconds", 0, code=0).row
    assert (row["status"], row["m"], row["n"], row["k"]) == ("ok", "32", "32", "32")


def test_a_cu_file_without_cuda_needs_no_gpu(judge):
    assert verdicts(judge("plain.cu", "// no CUDA yet\n" + product("mm"))) == {"mm": "ok"}


def test_include_folders(judge, tmp_path):
    folder = tmp_path / "my $HOME, `false`"
    folder.mkdir()
    text = "#include <start.h>\n" + product("mm", start="FIRST")
    assert "start.h" in judge("mm.c", text).row["detail"]
    (folder / "start.h").write_text("#define FIRST 0\n")
    right = judge("mm.c", text, "-I", folder, code=0).row
    (folder / "start.h").write_text("#define FIRST 1\n")
    assert judge("mm.c", text, "-I", folder, code=1).row["source_hash"] != right["source_hash"]
    (folder / "start.h").write_text("typo\n#error here\n")
    assert f"{folder}/start.h:2" in judge("mm.c", text, "-I", folder).row["detail"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no function that takes A, B and C"),
        ("void mul(float *a, int n) {}\nint main(void) {}", "It has mul(float *a, int n)"),
        ("void mul(float *a, float *b, float *c, int n) {\n*c = typo; }", "bad.c:2"),
        ("int x = ; void (((( { <<", "does not compile"),
        (
            "void f(void); void mul(float *a, float *b, float *c, int n) { f(); }",
            "reference to `f'",
        ),
    ],
)
def test_a_file_with_nothing_to_run_is_skipped(judge, text, words):
    row = judge("bad.c", text).row
    assert row["status"] == "skipped"
    assert words in row["detail"]
