"""The ladder from `naive` to `mma`, and `add`, on a GPU."""

import pytest

pytestmark = pytest.mark.gpu

PORTABLE = ["naive", "coalesced", "tiled", "outer", "warp"]
TYPES = "f64,f32,tf32,f16,bf16,e4m3,i32,i8,u8"
TENSOR_TYPES = "f64,tf32,f16,bf16,e4m3,i8,u8"
LAYOUTS = "nn,nt,tn,tt"
AWKWARD = "1x1x1,1x4097x3,127x129x65,1000x999x1001,272x144x528"


@pytest.fixture
def all_ok(gemmbench):
    """Runs a sweep, in which only the GPU's age excuses a row."""

    def check(*options):
        result = gemmbench(*options, "--seconds", 0)
        rows = [row for row in result.rows if "needs sm_" not in row["detail"]]
        assert rows, result
        assert [row for row in rows if row["status"] != "ok"] == []
        return rows

    return check


@pytest.mark.parametrize("kernel", [*PORTABLE, "mma"])
def test_every_type_and_layout(all_ok, kernel):
    types = TENSOR_TYPES if kernel == "mma" else TYPES
    all_ok("-k", kernel, "-d", types, "-l", LAYOUTS, "-s", AWKWARD)


@pytest.mark.parametrize("kernel", [*PORTABLE, "mma"])
def test_scales_batches_and_outputs(all_ok, kernel):
    sweep = ["-k", kernel, "-s", "67x35x129,64x48x80", "-b", 3]
    all_ok(*sweep, "-d", "f64,f16,i8", "--alpha", -3, "--beta", 2)
    all_ok(*sweep, "-d", "f16,bf16,e4m3", "--out", "f32")
    all_ok(*sweep, "-d", "u8", "--out", "fold8")


@pytest.mark.parametrize("kernel", [*PORTABLE, "mma"])
def test_more_tiles_than_a_grid_has_rows(all_ok, kernel):
    all_ok("-k", kernel, "-d", "f16", "-t", 32, "-s", "3000000x3x2,3x3000000x2")
    all_ok("-k", kernel, "-d", "f16", "-t", 32, "-s", 3, "-b", 70000)


@pytest.mark.parametrize("kernel", [*PORTABLE, "mma"])
def test_every_listed_tile(all_ok, kernel):
    rows = all_ok(
        "-k", kernel, "-d", "f16" if kernel == "mma" else "f32", "-t", "all", "-s", "300x520x136"
    )
    assert len({row["tile"] for row in rows}) > 3


@pytest.mark.parametrize(("kernel", "types"), [("warp", "f32,i32"), ("mma", "f64,f16,i8")])
def test_slices_of_k(all_ok, kernel, types):
    all_ok(
        "-k", kernel, "-d", types, "-t", 64, "-s", "100x100x5000,2500x2500x700", "-D", "SLICES=5"
    )


@pytest.mark.parametrize("pack", [0, 1])
def test_mma_on_misaligned_rows(all_ok, pack):
    sizes = "127x129x65,1002x998x1004"
    all_ok("-k", "mma", "-d", "f64,tf32,f16,i8", "-l", "nn,tt", "-s", sizes, "-D", f"PACK={pack}")


def test_split_without_wgmma(all_ok):
    sweep = ["-k", "split", "-D", "WGMMA=0"]
    rows = all_ok(*sweep, "-s", "127x129x257,1000x999x1001,64x64x20000", "-l", "nn,tt", "--beta", 2)
    assert "warp" not in {row["chosen"] for row in rows}
    (row,) = all_ok(*sweep, "-s", 300, "--init", "nonfinite")
    assert row["chosen"] == "warp"


def test_add(all_ok):
    sweep = ["--op", "add", "-s", "1x1,1x4097,127x129,1000x999", "-b", 3]
    rows = all_ok(*sweep, "-d", TYPES, "-l", LAYOUTS)
    assert {row["chosen"] for row in rows} == {"add"}
    all_ok(*sweep, "-k", "naive,coalesced,add", "-t", 16, "-l", "nn,tn")
