"""How a user's code is called where no option says, shown on CPU functions, which need no GPU."""

import re

import pytest

PARAMETERS = "const float *A, const float *B, float *C"


def loops(term="A[i * K + k] * B[k * N + j]", store="C[i * N + j] = sum", depth="K", rows="M"):
    return f"""{{
        for (int i = 0; i < {rows}; i++)
            for (int j = 0; j < N; j++) {{
                float sum = 0;
                for (int k = 0; k < {depth}; k++)
                    sum += {term};
                {store};
            }}
    }}"""


def product(extra="", **changes):
    return f"void mm({PARAMETERS}, int M, int N, int K{extra}) {loops(**changes)}"


def from_one(body):
    return re.sub(r"= 0; (\w) <", r"= 1; \1 <=", body)


# Its rows of C are M apart, and nothing says which size is which.
UNNAMED_SIZES = (
    f"void mm({PARAMETERS}, int M, int K, int N) {loops(store='C[i * M + j] = sum')}"
).translate(str.maketrans("MKN", "pqr"))


@pytest.fixture
def judge(gemmbench, tmp_path):
    def call(source, *options, code):
        path = tmp_path / "mm.c"
        path.write_text(source)
        return gemmbench("-k", path, "--seconds", 0, *options, code=code)

    return call


@pytest.mark.parametrize(
    ("source", "limits", "reason"),
    [
        (product(depth="K / 8 * 8"), "K a multiple of 8", "only its first 128 terms"),
        (product(rows="M / 20 * 20"), "M a multiple of 20", "were written"),
        (product(store="C[i * N + j] += sum"), "C zeroed beforehand", "timed at beta 1"),
    ],
    ids=["depth", "rows", "adds"],
)
def test_what_is_right_within_limits_says_so(judge, source, limits, reason):
    row = judge(source, code=0).row
    assert (row["status"], row["limits"]) == ("ok", limits)
    assert reason in row["detail"]


def called_with(allocation):
    return (
        f"#include <stdlib.h>\n{product(store='C[i * N + j] += sum')}\n"
        f"int main(void) {{ float a[100] = {{1}}, *c = {allocation}; mm(a, a, c, 10, 10, 10); }}"
    )


@pytest.mark.parametrize(
    "allocation", ["calloc(100, 4)", "malloc(400); for (int i = 0; i < 100; i++) c[i] = 0"]
)
def test_a_caller_that_clears_c_excuses_adding_to_it(judge, allocation):
    assert judge(called_with(allocation), code=0).row["limits"] == "C zeroed beforehand"


def resumed(remainder):
    pair = "sum += A[i*K+k] * B[k*N+j] + A[i*K+k+1] * B[(k+1)*N+j]"
    store = f"int k = 0; for (; k + 1 < K; k += 2) {pair}; {remainder}; C[i * N + j] = sum"
    return product(depth="0", store=store)


def with_remainder(statement):
    tail = f"for (int k = K / 4 * 4; k < K; k++) {statement}; C[i * N + j] = sum"
    return product(depth="K / 4 * 4", store=tail)


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        (with_remainder("sum = A[i * K + k] * B[k * N + j]"), "k-range"),
        (with_remainder("sum += A[i * K + k] * B[j]"), "wrong-index"),
        (product(depth="(K % 4 == 1 ? K : K / 4 * 4)"), "k-range"),
        (resumed("for (k++; k < K; k++) sum += A[i * K + k] * B[k * N + j]"), "k-range"),
        (resumed("while (k < K) sum += A[i * K + k] * B[k * N + j]"), "hang"),
        (
            product(rows="whole").replace("{", "{ int rest = M % 4, whole = M - rest;", 1),
            "unwritten",
        ),
        (called_with("malloc(400)"), "reads-c"),
        (called_with("malloc(100 * sizeof *c); if (!c || c == NULL) return 1"), "reads-c"),
        ("// C = A * B\n" + product(store="C[i * N + j] += sum"), "reads-c"),
        ("// out = x @ w\n" + product(store="C[i * N + j] += sum"), "reads-c"),
        ("// C = A * B^T\n" + product(), "transposed"),
        (
            product(", float alpha", term="(k < K / 4 * 4 ? alpha : 1) * A[i*K+k] * B[k*N+j]"),
            "scaling",
        ),
        (product(term="A[i * K + k] < 1e-9 ? 0 : A[i * K + k] * B[k * N + j]"), "k-range"),
    ],
    ids=[
        "remainder-overwrites",
        "remainder-misreads",
        "remainder-of-one",
        "remainder-skips",
        "remainder-hangs",
        "remainder-forgotten",
        "caller-leaves-c-unset",
        "caller-only-tests-c",
        "said-to-overwrite",
        "said-so-in-python",
        "said-to-transpose",
        "remainder-lacks-alpha",
        "skips-negatives",
    ],
)
def test_what_it_sets_out_to_do_and_gets_wrong_is_no_limit(judge, source, fault):
    assert judge(source, code=1).row["fault"].split("|")[0] == fault


def test_a_remainder_loop_promises_nothing_of_another_side(judge):
    source = resumed("for (; k < K; k++) sum += A[i * K + k] * B[k * N + j]")
    assert judge(source.replace("i < M", "i < M / 8 * 8"), code=0).row["limits"].startswith("M a")


def test_a_hang_on_ragged_sizes_is_no_limit(judge):
    source = product(store="while (N % 2) {} C[i * N + j] = sum")
    assert judge(source, "--timeout", 1, code=1).row["fault"] == "hang"


def test_a_stated_size_or_beta_is_no_limit(judge):
    assert judge(product(depth="K / 8 * 8"), "-s", 60, code=1).row["fault"] == "k-range"
    assert judge(product(store="C[i * N + j] += sum"), "-s", 60, code=1).row["fault"] == "reads-c"


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        (product(term="A[i * K + k] * B[k * K + j]"), "wrong-index"),
        (product(rows="(M < N ? M : N)"), "unwritten"),
        (product(term="A[i * K + k] * B[j * K + k]"), "transposed"),
        (product(rows="M / 10"), "unwritten"),
        (UNNAMED_SIZES, "wrong-index"),
        (product(", float alpha"), "scaling"),
        (product(", int lda, int ldb, int ldc"), "wrong-index"),
        (product(store="C[i * N + j] += sum", depth="K - 1"), "k-range"),
    ],
    ids=["pitch", "tall", "transposed", "few-rows", "unnamed", "alpha", "ld", "adds"],
)
def test_a_fault_that_a_square_hides_gets_the_row_that_shows_it(judge, source, fault):
    row = judge(source, code=1).row
    assert (row["status"], row["fault"].split("|")[0], row["limits"]) == ("wrong", fault, "")
    assert len({row["m"], row["n"], row["k"]}) == 3


OTHER_LETTERS = f"void mm({PARAMETERS}, int M, int K, int N) {loops()}".translate(
    str.maketrans("NK", "KN")
)


SQUARE_BY_COLUMNS = f"void mm(int N, {PARAMETERS}) " + loops(
    "B[i * N + k] * A[k * N + j]", depth="N", rows="N"
)


def test_exchanged_operands_on_a_square_are_a_fault(judge):
    assert "B x A" in judge(SQUARE_BY_COLUMNS, code=1).row["detail"]


def test_a_wrong_stride_in_column_major_order_is_no_transposition(judge):
    source = product(term="A[k * M + i] * B[j * M + k]", store="C[j * M + i] = sum")
    row = judge(source, "-s", "40x28x22", "--order", "row", code=1).row
    assert row["fault"].startswith("wrong-index")
    assert "column-major; the columns of B are taken 40 elements apart (M)" in row["detail"]


def test_an_order_that_the_names_contradict_is_neither_passed_nor_blamed(judge):
    row = judge(OTHER_LETTERS, code=2).row
    assert (row["status"], row["fault"]) == ("skipped", "")
    assert '--args "A B C M K N"' in row["detail"]


@pytest.mark.parametrize(
    ("source", "column", "value"),
    [
        ("// A is M x N, and B is an NxK matrix.\n" + OTHER_LETTERS, "args", "A B C M K N"),
        ("// B is stored transposed.\n" + product(term="A[i*K+k] * B[j*K+k]"), "layout", "nt"),
        (product(term="A[k * M + i] * B[j * K + k]", store="C[j * M + i] = sum"), "order", "col"),
        (SQUARE_BY_COLUMNS.replace("N", "lda"), "order", "col"),
        (
            "// All are device pointers.\n" + OTHER_LETTERS.replace("mm", "solve"),
            "args",
            "A B C M K N",
        ),
        (product(", int block_size"), "args", "A B C M N K tile_m"),
        (
            "// A is [batch, K], B is [K, N]\n" + product().replace("M", "batch"),
            "args",
            "A B C M N K",
        ),
    ],
    ids=["letters", "layout", "order", "lda", "starter", "tile", "batch-of-rows"],
)
def test_the_file_says_what_it_means(judge, source, column, value):
    assert judge(source, code=0).row[column] == value


@pytest.mark.parametrize(
    "source",
    [
        "// C = relu(A * B)\n" + product(store="C[i * N + j] = sum > 0 ? sum : 0"),
        f"void mm({PARAMETERS}, int N, int start, int end) "
        + loops(rows="end").replace("i = 0", "i = start").replace("K", "N"),
        product(store="C[i * N + j] = sum % 1000000007").replace("float", "long"),
        "void f(const float *A, const float *x, float *C, int M, int K) "
        + loops("A[i * K + k] * x[k]", "C[i] = sum").replace("N", "1"),
        f"// The arrays are 1-based.\nvoid mm({PARAMETERS}, int N) "
        + from_one(loops("A[i * (N + 1) + k] * B[k * (N + 1) + j]", "C[i * (N + 1) + j] = sum"))
        .replace("M", "N")
        .replace("K", "N"),
    ],
    ids=["rectified", "range-of-rows", "modular", "vector", "one-based"],
)
def test_what_is_meant_for_other_work_is_not_blamed(judge, source):
    row = judge(source, code=2).row
    assert (row["status"], row["fault"]) == ("skipped", "")


def test_tables_of_rows_start_at_one_if_a_comment_says_so(judge):
    source = "void mm(float **A, float **B, float **C, int M, int N, int K) "
    source += from_one(loops("A[i][k] * B[k][j]", "C[i][j] = sum"))
    comment = "// Multiplies A[1..M][1..K] by B[1..K][1..N].\n"
    assert judge(comment + source, code=0).row["status"] == "ok"
    assert judge(comment + source.replace("k <=", "k <"), code=1).row["fault"] == "k-range"
    assert judge(source, code=1).row["fault"] == "out-of-bounds"


@pytest.mark.parametrize(
    ("edits", "fault"),
    [
        ({}, ""),
        ({"const long": "const int", "sum += ": "sum += (long)"}, ""),
        ({"long sum": "int sum"}, "precision"),
        ({"const long": "const int"}, "precision"),
        ({"k = 0": "k = 1"}, "k-range"),
        ({"i < M": "i <= M"}, "out-of-bounds"),
    ],
    ids=["right", "widening", "narrow-sum", "narrow-products", "lost-term", "extra-row"],
)
def test_integers_of_64_bits(judge, edits, fault):
    source = product().replace("float", "long")
    for old, new in edits.items():
        source = source.replace(old, new)
    row = judge(source, "-s", "40x36x28", code=int(bool(fault))).row
    assert (row["dtype"], row["fault"].split("|")[0]) == ("i32", fault)
    assert fault or "64-bit C are checked as i32" in row["limits"]


def test_the_errors_of_a_fast_algorithm_are_not_put_down_to_a_narrow_type(judge):
    term = "(A[i * K + k] + 4096) * B[k * N + j] - 4096 * B[k * N + j]"
    run = judge("// After Winograd.\n" + product(term=term), "-s", 40, code=1)
    assert run.row["fault"] == "precision"
    assert "even in a correct implementation" in run.stderr


def test_a_fixed_size_is_measured(judge):
    source = f"enum {{ M = 30, N = 50, K = 70 }};\nvoid mm({PARAMETERS}) {loops()}"
    row = judge(source, code=0).row
    assert (row["m"], row["n"], row["k"]) == ("30", "50", "70")


def test_a_fixed_size_is_found_though_terms_are_lost(judge):
    body = loops(term="k < 60 ? 0 : A[i * K + k] * B[k * N + j]")
    row = judge(f"enum {{ M = 70, N = 70, K = 70 }};\nvoid mm({PARAMETERS}) {body}", code=1).row
    assert (row["m"], row["n"], row["k"], row["fault"]) == ("70", "70", "70", "k-range")


def test_rows_of_a_fixed_length_are_the_leading_dimension(judge):
    body = loops("A[i][k] * B[k][j]", "C[i][j] = sum")
    source = f"void mm(float A[][100], float B[][100], float C[][100], int M, int N, int K) {body}"
    assert judge(source, code=0).row["limits"] == "sizes up to 100"
    assert judge(source, "-s", "20x30x40", code=0).row["ldb"] == "100"
    assert "does not fit" in judge(source, "-s", 101, code=2).row["detail"]


def test_short_rows_of_a_fixed_length_do_not_hide_a_mistaken_size(judge):
    body = loops("A[i][k] * B[k][j]", "C[i][j] = sum", depth="N")
    source = f"void mm(float A[][10], float B[][10], float C[][10], int M, int N, int K) {body}"
    assert judge(source, code=1).row["status"] == "wrong"


def test_a_size_that_is_never_used_is_not_taken_for_a_batch(judge):
    body = loops("0", "C[i * p + j] = A[i * p + j] + B[i * p + j]", "0", "p").replace("N", "p")
    assert judge(f"void add({PARAMETERS}, int p, int q) {body}", code=1).row["op"] == "add"


def test_padding_needs_a_leading_dimension(judge):
    assert "A is padded" in judge(product(), "-s", 20, "--lda", 24, code=2).row["detail"]


def test_a_read_past_the_end_meets_a_guard_page(judge):
    source = product(term="A[i * K + k] * B[k * N + j], ((volatile const float *)A)[i * K + k + 1]")
    assert judge(source, "-s", 32, code=1).row["fault"] == "out-of-bounds"


def test_a_sum_that_is_carried_on_shows_the_order_of_the_sizes(judge):
    body = loops("A[i][k] * B[k][j]", "C[i][j] = sum").replace("float sum = 0", "sum *= j > 0")
    source = "float sum; void mm(float **A, float **B, float **C, int M, int K, int N) " + body
    row = judge(source.translate(str.maketrans("MKN", "wnp")), code=1).row
    assert (row["args"], row["fault"].split("|")[0]) == ("A B C M K N", "stale-sum")


def layer(store="sum + bias[j]", **changes):
    body = loops("x[i * K + k] * weight[j * K + k]", f"out[i * N + j] = {store}", **changes)
    return (
        "void forward(float *out, const float *x, const float *weight, const float *bias, "
        f"int batch, int T, int K, int N) {body.replace('M', 'batch * T')}"
    )


@pytest.mark.parametrize(
    ("source", "status", "epilogue"),
    [
        (layer(), "ok", "bias"),
        (layer("sum + bias[j] > 0.f ? sum + bias[j] : 0"), "ok", "bias-relu"),
        (layer(depth="K - 1"), "wrong", "bias"),
        (layer("sum - bias[j]"), "skipped", "bias"),
        ("float gelu(float x) { return x; }" + layer("gelu(sum + bias[j])"), "skipped", ""),
    ],
    ids=["right", "rectified", "lost-term", "own-way", "other-activation"],
)
def test_a_parameter_for_a_bias_is_given_one(judge, source, status, epilogue):
    row = judge(source, code=None).row
    assert (row["status"], row["epilogue"]) == (status, epilogue)


def test_a_stated_epilogue_is_judged(judge):
    assert judge(layer("sum + bias[0]"), "--epilogue", "bias", code=1).row["status"] == "wrong"
