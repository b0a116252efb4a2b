"""Complex products in `warp`, `mma` and `split`, on a GPU."""

import pytest

from test_hopper_gpu import cases_of

pytestmark = pytest.mark.gpu

SCALARS = ["--alpha", "2-3i", "--beta", "0.5+1i"]
LIES = ["--lda", 1041, "--ldb", 1043, "--ldc", 203, "--offset-a", 1, "--offset-c", 3]
WAYS = ["-d c64 -D THREE_M=0", "-d c64 -D THREE_M=1", "-d c64 -D WGMMA=0", "-d c128"]


def test_native_kernels(all_ok, tmp_path):
    cases = cases_of(tmp_path, ["-k warp -d c64 -t 64x64", "-k mma -d c128 -t 64x64"])
    all_ok(*cases, "-l", "nc", "-s", "1x1x1,267x135x329", "-b", 2, *SCALARS)


def test_3m_survives_parts_whose_sum_overflows(gemmbench, tmp_path):
    numpy = pytest.importorskip("numpy")
    numpy.save(tmp_path / "a", [[1e308 + 1e308j, 1]])
    numpy.save(tmp_path / "b", [[2e-308 + 1e-308j], [4j]])
    files = ["--input-a", tmp_path / "a.npy", "--input-b", tmp_path / "b.npy"]
    result = gemmbench("-k", "mma", "-D", "THREE_M=1", *files, "--print", "--seconds", 0, code=0)
    assert "1+7i" in result.stderr


def test_split_on_operands_that_lie_anywhere(all_ok, tmp_path):
    sweep = ["-k", "split", "-s", "267x135x1029", "-b", 2, "-l", "cc"]
    rows = all_ok(*sweep, *SCALARS, *LIES, *cases_of(tmp_path, WAYS))
    assert [row["products"] for row in rows] == ["12xf16", "9xf16", "12xf16", "30xi8"]


@pytest.mark.parametrize("beta", ["1", "1+1i"])
def test_split_cuts_a_as_it_multiplies(all_ok, beta):
    all_ok("-k", "split", "-d", "c64", "-s", "1000x136x300", "-D", "UNCUT=1", "--beta", beta)


def test_split_on_hostile_data(all_ok, tmp_path):
    falls_back = ["outliers", "huge", "subnormal", "nonfinite"]
    holds = ["uniform", "gaps", "zeros", "relu", "heavy"]
    lines = [f"{way} --init {init}" for way in WAYS[1::2] for init in falls_back + holds]
    for row in all_ok("-k", "split", "-s", "300x260x1100", *cases_of(tmp_path, lines)):
        native = "mma" if row["dtype"] == "c128" else "warp"
        assert row["chosen"] == (native if row["init"] in falls_back else "")


def test_split_repairs_a_few_hard_rows(all_ok, tmp_path):
    numpy = pytest.importorskip("numpy")
    random = numpy.random.default_rng(1)
    a, b = (random.standard_normal((*sides, 2)) @ [1, 1j] for sides in [(500, 1104), (1104, 300)])
    # Huge elements that meet zeros: in all of one row of C, and in single elements.
    a[333, 7], b[7] = 1e15j, 0
    b[9, 255], a[:, 9] = 1e15, 0
    a[401, 11], b[11, ::100] = 1e12, 0
    for way in WAYS:
        _, dtype, *settings = way.split()
        for name, matrix in [("a", a), ("b", b)]:
            numpy.save(tmp_path / name, matrix.astype(f"complex{dtype[1:]}"))
        files = ["--input-a", tmp_path / "a.npy", "--input-b", tmp_path / "b.npy"]
        (row,) = all_ok("-k", "split", *files, *SCALARS, *settings)
        assert row["chosen"] == ""


def test_split_is_as_accurate_as_cublas(all_ok, tmp_path):
    lines = [f"{way} --init {init}" for way in WAYS[:2] + WAYS[3:] for init in ("uniform", "heavy")]
    for row in all_ok("-k", "split", "-s", "2048x2048x512", *cases_of(tmp_path, lines)):
        assert row["chosen"] == ""
        assert float(row["rms_error"]) <= float(row["cublas_rms_error"])
