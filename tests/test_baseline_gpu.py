"""cuBLAS as the baseline, wherever the operands lie."""

import pytest

pytestmark = pytest.mark.gpu

PADDED = "--lda 136 --ldb 144 --ldc 152"
ODD = "--lda 131 --ldb 133 --ldc 135"
OFFSET = "--offset-a 1 --offset-b 2 --offset-c 3"
PRODUCTS = [
    PADDED,
    ODD,
    OFFSET,
    f"{PADDED} --offset-a 8 --offset-b 4 --offset-c 2 --alpha 2",
    "-b 3 --stride-a 20001 --stride-b 20002 --stride-c 20003",
    "-b 3 --lda 384 --stride-a 128 --ldb 384 --stride-b 128 --ldc 384 --stride-c 128",
    # Each of these two is one product in some layouts, as well as a batch.
    "-b 3 --stride-a 0",
    "-b 3 --stride-b 0",
]


def run_all(all_ok, tmp_path, storages, *options):
    cases = tmp_path / "cases"
    cases.write_text("".join(f"{line} --order {o}\n" for line in storages for o in ("row", "col")))
    return all_ok("-k", "cublas", "--cases", cases, *options)


@pytest.mark.parametrize("dtype", ["f64", "f32", "f16"])
def test_products(all_ok, tmp_path, dtype):
    run_all(all_ok, tmp_path, PRODUCTS, "-s", "96x64x128", "-d", dtype, "-l", "nn,nt,tn,tt")


@pytest.mark.parametrize("epilogue", ["bias", "bias-relu", "bias-gelu"])
def test_fused_products(all_ok, tmp_path, epilogue):
    storages = [PADDED, "--beta 1", "-b 3", "-b 3 --stride-a 0", "-b 3 --stride-b 0"]
    run_all(all_ok, tmp_path, storages, "-s", "96x64x128", "-d", "f32,f16", "--epilogue", epilogue)


def test_complex_products(all_ok, tmp_path):
    options = ["-s", "96x64x128", "-d", "c64,c128", "-l", "nn,ct,nc", "--alpha", "1+2i"]
    run_all(all_ok, tmp_path, [f"{ODD} --beta 1i", "-b 3", "-b 3 --stride-b 0"], *options)


@pytest.mark.parametrize(
    "options",
    [
        "-d bf16,f16 -l nn,nt,tn --groups 101+0+90+9 --beta 1",
        "-d e4m3,i8 -l nt --groups 7",
        "-l nt --groups 100+0+96+4 --scales row",
        "-l nt --scales row,block",
        "--sum f16",
    ],
)
def test_groups_scales_and_narrow_sums(all_ok, options):
    all_ok("-k", "cublas", "-s", "200x272x640", *options.split())


def test_sums(all_ok, tmp_path):
    add = ["--op", "add", "-s", "96x64", "-d", "f32,f64"]
    run_all(all_ok, tmp_path, [PADDED, ODD, OFFSET], *add, "-l", "nn,nt,tn,tt")
    run_all(all_ok, tmp_path, ["-b 3", f"-b 3 {ODD}"], *add)


def test_a_batch_of_sums_that_is_not_one_matrix_has_no_baseline(all_ok):
    (row,) = all_ok("--op", "add", "-s", "96x64", "-b", 3, "-l", "nt")
    assert row["vs_cublas"] == ""
    assert "unless it forms one matrix" in row["detail"]
