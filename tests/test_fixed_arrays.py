"""Functions on arrays of a fixed size that have more room than their matrices need."""

import pytest

LOOPS = """
    for (int i = 0; i < a->rows; i++)
        for (int j = 0; j < b->cols; j++) {
            c->at[i][j] = 0;
            for (int k = 0; k < a->cols; k++)
                c->at[i][j] += a->at[i][k] * b->at[k][j];
        }
"""
STRUCT = "typedef struct { int rows; int at[24][40]; int cols; } Matrix;\n"
BY_POINTER = f"{STRUCT}void mul(const Matrix *a, const Matrix *b, Matrix *c) {{ {LOOPS} }}"
BY_VALUE = (
    f"{STRUCT}Matrix mul(Matrix x, Matrix y) {{ Matrix z, *a = &x, *b = &y, *c = &z; {LOOPS}"
    "return z; }"
)
CLEARS_ALL = """
#include <string.h>
void mul(int a[][40], int b[][40], int c[][40], int m, int n, int k) {
    memset(c, 0, 40 * 40 * sizeof(int));
    for (int i = 0; i < m * n; i++)
        for (int l = 0; l < k; l++)
            c[i / n][i % n] += a[i / n][l] * b[l][i % n];
}
"""


@pytest.fixture
def judge(gemmbench, tmp_path):
    def call(source, *options, code):
        (tmp_path / "mul.c").write_text(source)
        return gemmbench("-k", tmp_path / "mul.c", "--seconds", 0, *options, code=code).row

    return call


@pytest.mark.parametrize(
    ("source", "side"), [(BY_POINTER, 24), (BY_VALUE, 24), (CLEARS_ALL, 40)], ids=range(3)
)
def test_all_of_the_room_may_be_used(judge, source, side):
    assert judge(source, code=0)["limits"] == f"sizes up to {side}"


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        (BY_POINTER.replace("k = 0", "k = 1"), "k-range"),
        (BY_POINTER.replace("j < b->cols", "j < b->rows"), "unwritten"),
        (
            BY_VALUE.replace("c->at[i][j] = 0;", "c->at[i][j] = j ? c->at[i][j - 1] : 0;"),
            "stale-sum",
        ),
        (CLEARS_ALL.replace("l = 0", "l = 1"), "k-range"),
    ],
    ids=["lost-term", "wrong-side", "carried-sum", "cleared"],
)
def test_a_fault_shows_through_the_copy(judge, source, fault):
    assert judge(source, code=1)["fault"].split("|")[0] == fault


def test_a_write_beyond_the_room_is_out_of_bounds(judge):
    source = BY_POINTER.replace("i < a->rows", "i <= a->rows")
    assert judge(source, "-s", 24, code=1)["fault"] == "out-of-bounds"


def test_a_size_without_room_is_refused(judge):
    assert "does not fit" in judge(BY_POINTER, "-s", "25x8x8", code=2)["detail"]


def test_a_member_that_is_no_size_is_not_given_one(judge):
    source = BY_POINTER.replace("int rows;", "int rows, flags;")
    assert judge(source, code=2)["status"] == "skipped"


def test_the_copy_is_aligned_for_vector_instructions(judge):
    source = BY_POINTER.replace("c->at[i][j] = 0", "c->at[i][j] = (long)a % 64 + (long)c % 64")
    assert judge(source, code=0)["status"] == "ok"


GLOBALS = """
static const char *const names[] = {"a", "b"};
int i, j, k, rows, inner = 2, cols;
float a[40][40], b[40][40], c[40][40];
void multiply(void) {
    for (i = 0; i < rows; i++)
        for (j = 0; j < cols; j++)
            for (c[i][j] = k = 0; k < inner; k++)
                c[i][j] += a[i][k] * b[k][j];
}
"""


@pytest.mark.parametrize(
    ("edits", "status", "fault"),
    [
        ({}, "ok", ""),
        ({"< rows": "< 40", "< cols": "< 40", "< inner": "< 40"}, "ok", ""),
        ({"k < inner": "k < inner - 1"}, "wrong", "k-range"),
        ({"i = 0; i <": "i = 1; i <="}, "skipped", ""),
    ],
    ids=["sized", "fixed", "lost-term", "from-one"],
)
def test_a_function_on_global_arrays(judge, edits, status, fault):
    source = GLOBALS
    for old, new in edits.items():
        source = source.replace(old, new)
    row = judge(source, code=None)
    assert (row["status"], row["fault"]) == (status, fault)
